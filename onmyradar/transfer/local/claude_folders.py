"""Finds where Claude Code keeps memory on this machine, and where a project may lead."""

import hashlib
import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from onmyradar import clients
from onmyradar.core import checkouts
from onmyradar.core.refusals import Invalid
from onmyradar.transfer import layouts

_KEY_CHARS = 200  # A longer key is cut, and given a hash that differs between builds.
_TRANSCRIPT_BYTES = 64_000


class Folder(NamedTuple):
    path: Path
    name: str  # An agent made from it gets this name too.
    belongs_to: str

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]


class LeftOut(NamedTuple):
    path: Path  # This link or file in the project leads elsewhere.
    reason: str  # This gives the cause, and how to import the place all the same.


class Boundary:
    """Decides which places a project may lead to, and keeps those that it turns down.

    A cloned repository chooses its own links and settings. So what it leads to must lie inside
    the project, or in the memory that the client keeps for this very project.
    """

    def __init__(self, project: Path) -> None:
        self.project = project
        self.left_out: list[LeftOut] = []

    def admits(self, place: Path) -> bool:
        """Check a path in the project, any part of which may be a link."""
        if self._contains(place):
            return True
        link = place
        while link.parent != self.project and not self._contains(link.parent):
            link = link.parent
        self._leave_out(link, "It is a link that leaves the project.", place)
        return False

    def moved_memories(self) -> list[Path]:
        """Return the admitted folders that the project's settings name, the one in force first."""
        places = []
        for name in ("settings.local.json", "settings.json"):
            file = self.project / ".claude" / name
            place = moved_memory(file)
            if place is None:
                continue
            if self._contains(place) or self._holds_config():
                places.append(place)
            else:
                cause = "It may have come with the project, and its autoMemoryDirectory is outside."
                self._leave_out(file, cause, place)
        return places

    def check_worktree(self) -> None:
        """Report the memory of a repository that the project only claims to be a worktree of."""
        checkout = checkouts.at(self.project)
        if checkout is None or checkout.git_folder.parent.name != "worktrees":
            return
        claimed = checkout.git_folder.parent.parent.parent
        if claimed != checkouts.repository_of(self.project):
            cause = "It names a repository that does not list this folder as its worktree."
            self._leave_out(self.project / ".git", cause, _keyed_memory(claimed))

    def _contains(self, place: Path) -> bool:
        allowed = [self.project, *_keyed_memories(self.project)]
        if shared := moved_memory(config_folder() / "settings.json"):
            allowed.append(shared)
        if self._holds_config():
            allowed.append(config_folder())
        target = checkouts.real(place)
        return any(target.is_relative_to(checkouts.real(folder)) for folder in allowed)

    def _holds_config(self) -> bool:
        """Say whether the project's `.claude` is the client's own, as the home folder's is."""
        config = config_folder()
        is_in_project = checkouts.real(config.parent) == checkouts.real(self.project)
        return is_in_project and config.name == ".claude"

    def _leave_out(self, path: Path, cause: str, place: Path) -> None:
        is_reported = any(each.path == path for each in self.left_out)
        if os.path.exists(place) and not is_reported:  # noqa: PTH110
            self.left_out.append(LeftOut(path, f"{cause} {how_to_import(place)}"))


def how_to_import(place: Path) -> str:
    """Name the place that a link ends at, so that the person sees what they would be sending."""
    target = shlex.quote(str(checkouts.real(place)))
    return f"If you want what it leads to, name that: onmyradar import {target}"


def discover() -> list[Folder]:
    """Return every project's and subagent's memory folder on this machine."""
    return survey()[0]


def survey() -> tuple[list[Folder], list[LeftOut]]:
    """Return this machine's memory folders, and the places that projects lead to and may not."""
    config = config_folder()
    found = _subagents(config, "every project")
    if shared := moved_memory(config / "settings.json"):
        found.append(Folder(shared, "shared", "Every project"))
    left_out = []
    for entry in sorted(config.glob("projects/*/")):
        project = _project_of(entry)
        name = name_for(entry / "memory")
        where = str(project or entry.name)
        found.append(Folder(entry / "memory", name, f"Project {where}"))
        if project:
            boundary = Boundary(project)
            for folder in _subagents(project / ".claude", where):
                if boundary.admits(folder.path):
                    found.append(folder)
            for place in boundary.moved_memories():
                found.append(Folder(place, name, f"Project {where}"))
            left_out += boundary.left_out
    existing = [folder for folder in found if os.path.isdir(folder.path)]  # noqa: PTH112
    distinct = {os.path.realpath(folder.path): folder for folder in reversed(existing)}
    return sorted(distinct.values(), key=lambda folder: (folder.name, folder.path)), left_out


def name_for(folder: Path) -> str:
    """Name an agent made from this folder after its project, where that can be told."""
    return owner_of(folder)[1] or "imported"


def owner_of(folder: Path, project: Path | None = None) -> tuple[str, str]:
    """Return the project of a memory folder, and a name for its agent if anything suggests one."""
    project = checkouts.repository_of(project or _project_around(folder))
    if project in (Path.home(), config_folder()):
        title = ""
    else:
        title = project.name
    return str(project), layouts.agent_name(title, folder)


def config_folder() -> Path:
    return clients.CLAUDE_CODE.folder


def project_key(path: PurePath) -> str:
    return _dashed(str(path))


def is_project(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in (*layouts.PROJECT_MARKS, ".git"))


def checkout_of(folder: Path) -> Path:
    return next((parent for parent in folder.parents if (parent / ".git").exists()), folder)


def places_for(project: Path, boundary: Boundary | None = None) -> list[Path]:
    """Return every folder that may hold the project's memory, the current scheme's first.

    Pass the project's `boundary` to learn what was left out.
    """
    boundary = boundary or Boundary(project)
    boundary.check_worktree()
    moved = boundary.moved_memories()
    if shared := moved_memory(config_folder() / "settings.json"):
        moved.append(shared)
    # The user-wide setting names one folder for every project, and none for any other folder.
    places = moved[:1] if is_project(project) else []
    places += _keyed_memories(project)
    if boundary.admits(project / ".claude" / "memory"):
        places.append(project / ".claude" / "memory")
    is_package = is_project(project) and not (project / ".git").exists()
    repository = checkouts.repository_of(checkout_of(project) if is_package else project)
    for path in (repository, project):
        places += [entry / "memory" for entry in _entries_of(path)]
    return list(dict.fromkeys(places))


def moved_memory(settings_file: Path) -> Path | None:
    try:
        if not settings_file.is_file():  # Reading a link to a device might never end.
            return None
        place = json.loads(settings_file.read_bytes())["autoMemoryDirectory"]
        if not place or b"\0" in os.fsencode(place):
            return None
        return settings_file.parent.parent / Path(place).expanduser()
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        return None


def _keyed_memories(project: Path) -> list[Path]:
    return [_keyed_memory(checkouts.repository_of(project)), _keyed_memory(project)]


def _keyed_memory(project: Path) -> Path:
    return config_folder() / "projects" / project_key(project)[:_KEY_CHARS] / "memory"


def _subagents(config: Path, where: str) -> list[Folder]:
    places = sorted([*config.glob("agent-memory/*/"), *config.glob("agent-memory-local/*/")])
    return [Folder(place, name_for(place), f"Subagent in {where}") for place in places]


def _project_around(folder: Path) -> Path:
    entry = folder.parent if folder.name == "memory" else folder
    if entry.parent.name == "projects" and (keyed := _project_of(entry)):
        return keyed
    project = layouts.project_of(folder.parent if folder.suffix in (".json", ".jsonl") else folder)
    checkout = checkout_of(folder)  # It may have a name that says nothing, such as `docs`.
    if checkout != folder and checkout.is_relative_to(project):
        return checkout
    return project


def _keys_of(path: Path) -> set[str]:
    """Return today's key for a path, and the older one that kept `_`.

    WSL's `/mnt/c` is `C:` to a client on Windows.
    """
    spellings = {str(path), re.sub(r"^/mnt/([a-z])/", r"\1:/", str(path))}
    return {_comparable(_dashed(spelling, kept)) for spelling in spellings for kept in ("", "_")}


def _dashed(path: str, kept: str = "") -> str:
    """Make a key as JavaScript does, which counts an emoji as two characters."""
    return re.sub(
        f"[^A-Za-z0-9{kept}]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", path
    )


def _comparable(key: str) -> str:
    """Cut a key to length, and ignore the case of a drive's letter, in which clients differ."""
    return key[:1].upper() + key[1:_KEY_CHARS]


def _entries_of(project: Path) -> list[Path]:
    keys = _keys_of(project)
    entries = [
        entry
        for entry in sorted(config_folder().glob("projects/*/"))
        if _comparable(entry.name) in keys
    ]
    cut = [entry for entry in entries if len(entry.name) > _KEY_CHARS]
    if len(cut) > 1 and not all(map(_recorded_path, cut)):
        choices = " or ".join(str(entry / "memory") for entry in cut)
        raise Invalid(
            f"Claude Code cuts a path as long as {project}, "
            f"so its memory may be {choices}. Name one."
        )
    return [
        entry
        for entry in entries
        if entry not in cut or (_recorded_path(entry) or project).is_relative_to(project)
    ]


def _recorded_path(entry: Path) -> Path | None:
    """Return the folder in which one of the entry's conversations ran."""
    for transcript in sorted(entry.glob("*.jsonl")):
        with suppress(OSError, ValueError), transcript.open("rb") as opened:
            if found := re.search(rb'"cwd": ?("(?:[^"\\]|\\.)+")', opened.read(_TRANSCRIPT_BYTES)):
                return Path(json.loads(found[1]).replace("\\", "/"))
    return None


def _project_of(entry: Path) -> Path | None:
    """Look for an entry's project one folder at a time, since a key cannot be reversed."""
    key = _comparable(entry.name)
    recorded = _recorded_path(entry)
    if recorded and key in _keys_of(recorded):
        return recorded
    drive = f"{key[0]}:/" if os.name == "nt" else f"/mnt/{key[0].lower()}"
    top = Path(drive if re.match("[A-Z]--", key) else "/")
    if len(entry.name) > _KEY_CHARS:
        return None
    return _search(key, top)


def _search(key: str, within: Path) -> Path | None:
    if key in _keys_of(within):
        return within
    with suppress(OSError):
        for child in within.iterdir():
            leads_there = any(f"{key}-".startswith(f"{start}-") for start in _keys_of(child))
            if leads_there and child.is_dir() and (found := _search(key, child)):
                return found
    return None
