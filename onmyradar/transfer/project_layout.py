"""Where in a project each tool keeps memory and rules. It sees only paths."""

import re
from collections.abc import Collection
from enum import Enum, auto
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple, TypeVar

from onmyradar.core import limits, text

LOOKED_FOR = (
    "Claude Code's memory, .claude/agent-memory, .agents, .serena/memories, memory-bank, memory.jsonl, "
    "and rules such as CLAUDE.md, AGENTS.md and .cursor/rules"
)
# What these hold is someone else's, or is not meant as this project's memory.
FOREIGN_FOLDERS = {"node_modules", "site-packages", "vendor", "venv", ".venv", "worktrees", "dist", "target"}
FOREIGN_FOLDERS |= {"examples", "fixtures", "templates", "testdata"}

_SUBAGENTS = ("agent-memory", "agent-memory-local")
_SAYS_NOTHING = {"memory", "memories", "memory-bank", "memory_bank", "cline_docs", "rules", "instructions", "docs"}
_TREE_MARK = re.compile(r"squads/[^/]+/|(config/)?system\.md$", re.IGNORECASE)
_TREE_FILE = re.compile(r"memory/(daily-briefing\.md$|[^/]+/)")
_RULE_FILE = re.compile(
    r"(.*/)?(CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md|\.(cursor|cline|windsurf)rules|\.github/copilot-instructions\.md"
)
_GRAPH_FILE = re.compile(r"(\.[^/]+/)?memory\.jsonl?")

AnyPath = TypeVar("AnyPath", bound=PurePath)


class Sort(Enum):
    MEMORY = auto()
    TREE = auto()
    RULE_FOLDER = auto()
    RULE_FILE = auto()
    GRAPH = auto()


_FOLDERS = {
    r"\.claude/agent-memory(-local)?/[^/]+|\.claude/memory|\.serena/memories": Sort.MEMORY,
    r"\.?memory[-_]bank|cline_docs": Sort.MEMORY,
    r"\.(claude|cursor|windsurf)/rules|\.clinerules|\.github/instructions": Sort.RULE_FOLDER,
}


class Place(NamedTuple):
    path: str  # A folder or a file, from the project's top.
    sort: Sort

    @property
    def folder(self) -> PurePosixPath:
        path = PurePosixPath(self.path)
        return path.parent if self.sort in (Sort.RULE_FILE, Sort.GRAPH) else path

    @property
    def holds_rules(self) -> bool:
        return self.sort in (Sort.RULE_FOLDER, Sort.RULE_FILE)

    @property
    def is_the_projects_own(self) -> bool:
        """And not a subagent's, or a package's within the project."""
        return self.holds_rules or not (subagent_of(self.folder) or project_of(self.folder).parts)


def places(paths: Collection[str]) -> list[Place]:
    """The project's own before the rest. Memory, then the main rule files, so that they find room in a prompt."""
    indexed = {path.removesuffix("/MEMORY.md") for path in paths if f"/{path}".endswith("/memory/MEMORY.md")}
    found = {_place_of(path, indexed) for path in paths if not _is_foreign(path)} - {None}
    found |= _in_agents_folders(paths)
    ordered = sorted(filter(None, found), key=lambda place: (place.sort is Sort.RULE_FOLDER, place.path))
    return sorted(ordered, key=lambda place: (not place.is_the_projects_own, place.holds_rules))


def sort_of_folder(path: str) -> Sort | None:
    """What a folder holds, if it is one of the tools' folders or lies in one."""
    place = _in_known_folder(f"{path}/")
    return place.sort if place else None


def project_of(folder: AnyPath) -> AnyPath:
    """`shop/.serena/memories` gives `shop`."""
    if subagent_of(folder):
        folder = folder.parent
    while folder.name in (*_SAYS_NOTHING, *_SUBAGENTS) or folder.name.startswith("."):
        folder = folder.parent
    return folder


def subagent_of(folder: PurePath) -> str:
    return folder.name if folder.parent.name in _SUBAGENTS else ""


def agent_name(project: str, folder: PurePath) -> str:
    """For an agent made from a folder of this project; "" if neither has a telling name."""
    return text.slugify(f"{project} {subagent_of(folder)}".strip()[-limits.NAME_CHARS :])


def _is_foreign(path: str) -> bool:
    known = _in_known_folder(path)
    return not FOREIGN_FOLDERS.isdisjoint(PurePosixPath(known.path if known else path).parts[:-1])


def _place_of(path: str, indexed: set[str]) -> Place | None:
    if "/.agents/" in f"/{path}":
        return None
    if place := _in_known_folder(path):
        return place
    if folder := next((folder for folder in sorted(indexed) if path.startswith(f"{folder}/")), None):
        return Place(folder, Sort.MEMORY)
    if _RULE_FILE.fullmatch(path):
        return Place(path, Sort.RULE_FILE)
    return Place(path, Sort.GRAPH) if _GRAPH_FILE.fullmatch(path) else None


def _in_known_folder(path: str) -> Place | None:
    for pattern, sort in _FOLDERS.items():
        if found := re.match(rf"(.*?/)??({pattern})(?=/)", path):
            return Place(found[0], sort)
    return None


def _in_agents_folders(paths: Collection[str]) -> set[Place]:
    """A folder of this name holds an Agents Squads tree, or one folder of memories, or only another tool's skills."""
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        above, marker, inside = f"/{path}".partition("/.agents/")
        if marker and not _is_foreign(f"{above}/.agents"):
            by_folder.setdefault(f"{above}/.agents".lstrip("/"), []).append(inside)
    found = set()
    for folder, inside_paths in by_folder.items():
        has_index = "memory/MEMORY.md" in inside_paths
        if any(map(_TREE_MARK.match, inside_paths)) or (not has_index and any(map(_TREE_FILE.match, inside_paths))):
            found.add(Place(folder, Sort.TREE))
        elif any(path.startswith("memory/") for path in inside_paths):
            found.add(Place(f"{folder}/memory", Sort.MEMORY))
    return found
