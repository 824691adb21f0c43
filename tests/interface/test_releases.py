"""Today's code offers all that each release did."""

from dataclasses import replace
from pathlib import Path

import click
import pytest

from onmyradar.cli.commands import onmyradar
from onmyradar.mcp import registry
from onmyradar.mcp.tool import Argument
from tests.interface import record
from tests.interface.compatibility import breaks_in, section_breaks

RELEASES = {
    path.stem: record.from_text(path.read_text())
    for path in Path(__file__).parent.glob("releases/*.txt")
}
FIRST = RELEASES["0.1"]


@pytest.mark.parametrize(
    ("release", "title"), [(name, title) for name in sorted(RELEASES) for title in RELEASES[name]]
)
def test_nothing_released_is_broken(release, title):
    breaks = breaks_in(title, RELEASES[release][title])
    assert not breaks, "\n".join(breaks)


@pytest.mark.parametrize("title", record.SECTIONS)
def test_a_dropped_entry_is_noticed(title):
    today = record.SECTIONS[title]()
    dropped = min(FIRST[title])
    del today[dropped]
    assert section_breaks(FIRST[title], today) == [f"{dropped} is gone"]


def test_changed_commands_are_noticed(monkeypatch):
    serve = onmyradar.commands["serve"]
    port = next(parameter for parameter in serve.params if parameter.name == "port")
    monkeypatch.setattr(port, "required", True)
    monkeypatch.setattr(
        serve,
        "params",
        [*serve.params, click.Option(["--must"], required=True), click.Option(["--may"])],
    )
    write = onmyradar.commands["memory"].commands["write"]
    monkeypatch.setattr(write, "params", write.params[::-1])
    breaks = breaks_in("commands", FIRST["commands"])
    assert "onmyradar serve --port was `value optional` and is `value required`" in breaks
    assert "onmyradar serve --must is new and required" in breaks
    assert "onmyradar memory write <1:target> is gone" in breaks
    assert "--may" not in str(breaks)


@pytest.mark.parametrize(
    ("name", "change", "is_break"),
    [
        ("body", {"required": True}, True),
        ("body", {"type": "array"}, True),
        ("body", {"choices": ("short",)}, True),
        ("action", {"choices": ("create", "update")}, True),
        ("new", {"required": True}, True),
        ("action", {"choices": ("create", "update", "append", "merge")}, False),
        ("action", {"required": False}, False),
        ("new", {"required": False}, False),
    ],
)
def test_changed_tools_are_noticed(monkeypatch, name, change, is_break):
    tool = registry.TOOLS["agent_remember"]
    arguments = {argument.name: argument for argument in tool.arguments}
    arguments[name] = replace(arguments.get(name, Argument(name, "")), **change)
    monkeypatch.setitem(
        registry.TOOLS, tool.name, replace(tool, arguments=tuple(arguments.values()))
    )
    assert bool(breaks_in("tools", FIRST["tools"])) == is_break
