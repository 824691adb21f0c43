from typing import NamedTuple

import pytest
from click.testing import CliRunner

from onmyradar.agents import access
from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import Refusal
from onmyradar.memories import reading
from onmyradar.transfer.finding import from_disk
from tests.support.importing import imported


class Result(NamedTuple):
    status: int
    text: str


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    return folder


@pytest.fixture
def run_import(owner, agent, folder):
    """Write files, import their folder into the agent, and return the report's lines by path."""

    def run(files=(), *, path=folder, actor=owner.actor, **options):
        for name, content in dict(files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        report = imported(actor, from_disk.find([path]), **{"address": str(agent)} | options)
        return {line.path: line for line in report.lines}

    return run


@pytest.fixture
def command(owner):
    """Run `onmyradar` in this process. A refusal is the output's last line, with status 1."""

    def run(*arguments):
        result = CliRunner().invoke(onmyradar, [*map(str, arguments), "--user", "owner"])
        if result.exception and not isinstance(result.exception, Refusal):
            raise result.exception
        return Result(result.exit_code, result.output + str(result.exception or ""))

    return run


@pytest.fixture
def write(tmp_path):
    """Write files into a folder of this name, and return the folder."""

    def write(name, files):
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(content)
        return tmp_path / name

    return write


@pytest.fixture
def stored(owner):
    """Return the body of every memory, by its agent's name and its own."""
    return lambda: {
        agent.name: dict(reading.memories_in(agent).values_list("name", "body"))
        for agent in access.agents_for(owner.actor)
    }
