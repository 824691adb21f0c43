"""Today's code offers all that each release did. To move or rename a Python name, list it in onmyradar/moved.py."""

from dataclasses import replace
from pathlib import Path
from types import ModuleType

import click
import pytest

from onmyradar.cli.commands import onmyradar
from onmyradar.mcp import registry
from onmyradar.mcp.tool import Argument
from tests.interface import record
from tests.interface.compatibility import breaks_in, module_breaks, section_breaks

RELEASES = {path.stem: record.from_text(path.read_text()) for path in Path(__file__).parent.glob("releases/*.txt")}
FIRST = RELEASES["0.1"]


@pytest.mark.parametrize(("release", "title"), [(name, title) for name in sorted(RELEASES) for title in RELEASES[name]])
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
        serve, "params", [*serve.params, click.Option(["--must"], required=True), click.Option(["--may"])]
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
    monkeypatch.setitem(registry.TOOLS, tool.name, replace(tool, arguments=tuple(arguments.values())))
    assert bool(breaks_in("tools", FIRST["tools"])) == is_break


SAMPLE = """
from pydantic import BaseModel
LIMIT = 1
class Event(BaseModel):
    branch: str = "main"
def save(actor, agent, note="", *, body, base=0, **fields): pass
class Refused(ValueError):
    def __init__(self, message, hint=""): pass
    def explain(self, width): pass
    @property
    def status(self): pass
"""


def module_of(source, path):
    path.write_text(source)
    module = ModuleType("onmyradar.sample")
    module.__file__ = str(path)
    exec(source, vars(module))
    return module


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("LIMIT", "MAXIMUM", "LIMIT"),
        ("def save", "def store", "save"),
        ("def save", "async def save", "save"),
        ("actor, agent", "agent, actor", "save"),
        ("actor, agent,", "actor, *, agent, note='', body, base=0, **fields): pass #", "save"),
        ("actor, agent,", "actor, agent, /,", "save"),
        ('note=""', "note", "save"),
        ('note=""', 'tag="", note=""', "save"),
        ("base=0", "base", "save"),
        ("base=0, ", "", "save"),
        ("base=0", "base=0, tag", "save"),
        (", **fields", "", "save"),
        ("(ValueError)", "(Exception)", "Refused"),
        ('hint=""', "hint", "Refused"),
        ("width", "columns", "Refused.explain"),
        ("    @property\n", "", "Refused.status"),
        ("branch", "ref", "Event"),
        (' = "main"', "", "Event"),
        ("base=0", "base=0, tag=''", None),
        ('note=""', 'note="", tag=""', None),
        ("body, base=0", "base=0, body=''", None),
    ],
)
def test_changed_python_is_noticed(tmp_path, old, new, broken):
    recorded = record.names(module_of(SAMPLE, tmp_path / "old.py"))
    assert old in SAMPLE
    breaks = module_breaks(recorded, module_of(SAMPLE.replace(old, new), tmp_path / "new.py"))
    assert [line.split()[0] for line in breaks] == ([broken] if broken else [])
