"""Where Claude Code keeps memory on this machine."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onmyradar.transfer.source import agent_name

_PROJECT_MARKS = (".claude", "CLAUDE.md", "AGENTS.md", "pyproject.toml", "package.json")


class Folder(NamedTuple):
    path: Path
    name: str  # Also what an agent made from it is called.
    belongs_to: str

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]


def discover() -> list[Folder]:
    """Every project's and subagent's memory folder on this machine."""
    config = config_folder()
    found = _subagents(config, "every project") + _moved(config / "settings.json", "shared", "Every project")
    for entry in sorted(config.glob("projects/*/")):
        project = _project_of(entry.name)
        name = name_for(entry)
        where = str(project or entry.name)
        found.append(Folder(entry / "memory", name, f"Project {where}"))
        if project:
            found += _subagents(project / ".claude", where)
            for file in ("settings.json", "settings.local.json"):
                found += _moved(project / ".claude" / file, name, f"Project {where}")
    distinct = {os.path.realpath(folder.path): folder for folder in reversed(found) if os.path.isdir(folder.path)}  # noqa: PTH112
    return sorted(distinct.values(), key=lambda folder: (folder.name, folder.path))


def name_for(folder: Path) -> str:
    """The name that suits an agent made from this folder: its project's, where that can be told."""
    entry = folder.parent if folder.name == "memory" else folder
    project = _project_of(entry.name) if entry.parent.name == "projects" else None
    return agent_name((project or folder).as_posix()) or "imported"


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()


def project_key(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def is_project(folder: Path, *, by_git: bool = True) -> bool:
    marks = (*_PROJECT_MARKS, ".git") if by_git else _PROJECT_MARKS
    return any((folder / mark).exists() for mark in marks)


def checkout_of(folder: Path) -> Path:
    return next((parent for parent in folder.parents if (parent / ".git").exists()), folder)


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


def _moved(settings_file: Path, name: str, belongs_to: str) -> list[Folder]:
    place = moved_memory(settings_file)
    return [Folder(place, name, belongs_to)] if place else []


def _subagents(config: Path, where: str) -> list[Folder]:
    places = sorted([*config.glob("agent-memory/*/"), *config.glob("agent-memory-local/*/")])
    return [Folder(place, name_for(place), f"Subagent in {where}") for place in places]


def _project_of(key: str, within: Path = Path("/")) -> Path | None:
    """A key cannot be turned back into a path, so the path is looked for, one folder at a time."""
    if project_key(within) == key:
        return within
    with suppress(OSError):
        for child in within.iterdir():
            if f"{key}-".startswith(f"{project_key(child)}-") and child.is_dir() and (found := _project_of(key, child)):
                return found
    return None


def _repository(project: Path) -> Path:
    """The main checkout, which its worktrees share."""
    marker = project / ".git"
    if marker.is_file():
        git_folder = (project / marker.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
        if git_folder.parent.name == "worktrees":
            return git_folder.parents[2]
    return project
