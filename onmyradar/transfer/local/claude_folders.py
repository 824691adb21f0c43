"""Where Claude Code keeps memory on this machine."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from onmyradar.core.refusals import Invalid
from onmyradar.transfer import project_layout

_KEY_CHARS = 200  # A longer key is cut, and given a hash that differs between builds.
_TRANSCRIPT_BYTES = 64_000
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
        project = _project_of(entry)
        name = name_for(entry / "memory")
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
    return owner_of(folder)[1] or "imported"


def owner_of(folder: Path, project: Path | None = None) -> tuple[str, str]:
    """The project that a folder of memories belongs to, and the name for its agent; "" if nothing suggests one."""
    project = _repository(project or _project_around(folder))
    title = "" if project in (Path.home(), config_folder()) else project.name
    return str(project), project_layout.agent_name(title, folder)


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()


def project_key(path: PurePath) -> str:
    return _dashed(str(path))


def is_project(folder: Path, *, by_git: bool = True) -> bool:
    marks = (*_PROJECT_MARKS, ".git") if by_git else _PROJECT_MARKS
    return any((folder / mark).exists() for mark in marks)


def checkout_of(folder: Path) -> Path:
    return next((parent for parent in folder.parents if (parent / ".git").exists()), folder)


def places_for(project: Path) -> list[Path]:
    """Every folder that may hold the project's memory, the current scheme's first."""
    settings = [project / ".claude" / "settings.local.json", project / ".claude" / "settings.json"]
    moved = [moved_memory(file) for file in (*settings, config_folder() / "settings.json")]
    keys = [project_key(path)[:_KEY_CHARS] for path in (_repository(project), project)]
    keyed = [config_folder() / "projects" / key / "memory" for key in keys]
    # The user-wide setting names one folder for every project, so it says nothing about any other folder.
    first_moved = [place for place in moved if place][:1] if is_project(project) else []
    is_package = is_project(project) and not (project / ".git").exists()
    repository = _repository(checkout_of(project) if is_package else project)
    # Last, because an import knows its files again by the order of their folders.
    otherwise_keyed = [entry / "memory" for path in (repository, project) for entry in _entries_of(path)]
    return list(dict.fromkeys([*first_moved, *keyed, project / ".claude" / "memory", *otherwise_keyed]))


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


def _project_around(folder: Path) -> Path:
    entry = folder.parent if folder.name == "memory" else folder
    if entry.parent.name == "projects" and (keyed := _project_of(entry)):
        return keyed
    project = project_layout.project_of(folder.parent if folder.suffix in (".json", ".jsonl") else folder)
    checkout = checkout_of(folder)  # It may have a name that says nothing, such as `docs`.
    return checkout if checkout != folder and checkout.is_relative_to(project) else project


def _keys_of(path: Path) -> set[str]:
    """Today's key and the older one, which kept `_`. WSL's `/mnt/c` is `C:` to a client on Windows."""
    spellings = {str(path), re.sub(r"^/mnt/([a-z])/", r"\1:/", str(path))}
    return {_comparable(_dashed(spelling, kept)) for spelling in spellings for kept in ("", "_")}


def _dashed(path: str, kept: str = "") -> str:
    """JavaScript makes the key, and counts an emoji as two characters."""
    return re.sub(f"[^A-Za-z0-9{kept}]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", path)


def _comparable(key: str) -> str:
    """Clients differ in the case of a drive's letter."""
    return key[:1].upper() + key[1:_KEY_CHARS]


def _entries_of(project: Path) -> list[Path]:
    keys = _keys_of(project)
    entries = [entry for entry in sorted(config_folder().glob("projects/*/")) if _comparable(entry.name) in keys]
    cut = [entry for entry in entries if len(entry.name) > _KEY_CHARS]
    if len(cut) > 1 and not all(map(_recorded_path, cut)):
        choices = " or ".join(str(entry / "memory") for entry in cut)
        raise Invalid(f"Claude Code cuts a path as long as {project}, so its memory may be {choices}. Name one.")
    return [
        entry for entry in entries if entry not in cut or (_recorded_path(entry) or project).is_relative_to(project)
    ]


def _recorded_path(entry: Path) -> Path | None:
    """Where one of the entry's conversations ran."""
    for transcript in sorted(entry.glob("*.jsonl")):
        with suppress(OSError, ValueError), transcript.open("rb") as opened:
            if found := re.search(rb'"cwd": ?("(?:[^"\\]|\\.)+")', opened.read(_TRANSCRIPT_BYTES)):
                return Path(json.loads(found[1]).replace("\\", "/"))
    return None


def _project_of(entry: Path) -> Path | None:
    """A key cannot be turned back into a path, so the path is looked for, one folder at a time."""
    key = _comparable(entry.name)
    recorded = _recorded_path(entry)
    if recorded and key in _keys_of(recorded):
        return recorded
    drive = f"{key[0]}:/" if os.name == "nt" else f"/mnt/{key[0].lower()}"
    top = Path(drive if re.match("[A-Z]--", key) else "/")
    return None if len(entry.name) > _KEY_CHARS else _search(key, top)


def _search(key: str, within: Path) -> Path | None:
    if key in _keys_of(within):
        return within
    with suppress(OSError):
        for child in within.iterdir():
            leads_there = any(f"{key}-".startswith(f"{start}-") for start in _keys_of(child))
            if leads_there and child.is_dir() and (found := _search(key, child)):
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
