import pytest

from onmyradar.transfer.importer import from_disk
from onmyradar.transfer.importer.importing import Import


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    return folder


@pytest.fixture
def run_import(owner, agent, folder):
    """Writes files into the folder, imports it into the agent, and returns the report's lines by path."""

    def run(files=(), *, path=folder, actor=owner.actor, **options):
        for name, content in dict(files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        report = Import(actor, from_disk.from_paths([path]), **{"address": str(agent)} | options).run()
        return {line.path: line for line in report.lines}

    return run
