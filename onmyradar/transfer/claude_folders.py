"""Where Claude Code keeps memory on this machine."""

import json
import os
import re
from pathlib import Path

_PROJECT_MARKS = (".git", ".claude", "CLAUDE.md", "AGENTS.md", "pyproject.toml", "package.json")


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()


def project_key(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def is_project(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _PROJECT_MARKS)


def places_for(project: Path) -> list[Path]:
    """Every folder that may hold the project's memory, the current scheme's first."""
    settings = [project / ".claude" / "settings.local.json", project / ".claude" / "settings.json"]
    moved = [moved_memory(file) for file in (*settings, config_folder() / "settings.json")]
    keyed = [config_folder() / "projects" / project_key(path) / "memory" for path in (_repository(project), project)]
    # The user-wide setting names one folder for every project, so it says nothing about any other folder.
    first_moved = [place for place in moved if place][:1] if is_project(project) else []
    return list(dict.fromkeys([*first_moved, *keyed, project / ".claude" / "memory"]))


def moved_memory(settings_file: Path) -> Path | None:
    try:
        place = json.loads(settings_file.read_bytes())["autoMemoryDirectory"]
        return settings_file.parent.parent / Path(place).expanduser() if place else None
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        return None


def _repository(project: Path) -> Path:
    """The main checkout, which its worktrees share."""
    marker = project / ".git"
    if marker.is_file():
        git_folder = (project / marker.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
        if git_folder.parent.name == "worktrees":
            return git_folder.parents[2]
    return project
