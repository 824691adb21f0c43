import pytest

from tests.support import build


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch):
    for variable in ("ONMYRADAR_URL", "ONMYRADAR_TOKEN"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def project(home, monkeypatch):
    """A repository, as the current folder, on a machine that has Claude Code."""
    build.claude_project(home, "My_Shop")
    (home / "My_Shop/.git").mkdir()
    monkeypatch.chdir(home / "My_Shop")
    return home / "My_Shop"
