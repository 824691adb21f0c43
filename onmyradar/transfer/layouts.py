"""Lists where each tool keeps memory and rules in a project. A new layout is a new row."""

import re
from collections.abc import Collection, Sequence
from enum import StrEnum, auto
from functools import cache
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple, TypeVar

from onmyradar.core import limits, text

AnyPath = TypeVar("AnyPath", bound=PurePath)


class Sort(StrEnum):
    MEMORY = auto()
    RULES = auto()
    TREE = auto()


class Layout(NamedTuple):
    title: str
    pattern: str  # It matches the start of a path. A folder's ends in a slash, and a file's in $.
    sort: Sort | None  # None marks what belongs to another kind of tool.
    sign: str = ""  # Some path must start like this too. `{}` stands for what the pattern matched.
    shares: str | None = None  # All that match are one source, which is known by this path.


_ANYWHERE = "(.*?/)??"
_TREE = _ANYWHERE + r"\.agents/"
_RULE_FILES = r"(.*/)?(CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md$|\.(cursor|cline|windsurf)rules$"

# The first row that fits a path holds.
LAYOUTS = (
    Layout(".agents", _TREE, Sort.TREE, r"{}(squads/[^/\n]+/|(config/)?(?i:system\.md)$)"),
    Layout(".agents", _TREE + "memory/", Sort.MEMORY, r"{}MEMORY\.md$"),
    Layout(".agents", _TREE, Sort.TREE, r"{}memory/(daily-briefing\.md$|[^/\n]+/)"),
    Layout(".agents", _TREE + "memory/", Sort.MEMORY),
    Layout(".agents", _TREE, None),
    Layout(".claude/memory", _ANYWHERE + r"\.claude/memory/", Sort.MEMORY),
    Layout(
        ".claude/agent-memory", _ANYWHERE + r"\.claude/agent-memory(-local)?/[^/]+/", Sort.MEMORY
    ),
    Layout("Claude Code's projects", _ANYWHERE + r"\.claude/projects/[^/]+/memory/", Sort.MEMORY),
    Layout(".serena/memories", _ANYWHERE + r"\.serena/memories/", Sort.MEMORY),
    Layout("memory-bank", _ANYWHERE + r"(\.?memory[-_]bank|cline_docs)/", Sort.MEMORY),
    Layout("Codex's memories", _ANYWHERE + r"\.codex/memories/", Sort.MEMORY),
    Layout(
        "Codex's memories",
        _ANYWHERE + "memories/",
        Sort.MEMORY,
        r"{}(MEMORY\.md$|rollout_summaries/)",
    ),
    Layout("memory/", _ANYWHERE + "memory/", Sort.MEMORY, r"{}MEMORY\.md$"),
    Layout("MEMORY.md", r"MEMORY\.md$|memory/", Sort.MEMORY, r"MEMORY\.md$", shares="MEMORY.md"),
    Layout("memory.jsonl", r"(\.[^/]+/)?memory\.jsonl?$", Sort.MEMORY),
    Layout(
        ".cursor/rules", _ANYWHERE + r"\.(claude|cursor|windsurf|kilocode|roo)/rules/", Sort.RULES
    ),
    Layout(".clinerules", _ANYWHERE + r"\.clinerules/", Sort.RULES),
    Layout(".github/instructions", _ANYWHERE + r"\.github/instructions/", Sort.RULES),
    Layout(".kiro/steering", _ANYWHERE + r"\.kiro/steering/", Sort.RULES),
    Layout(
        "rules such as AGENTS.md",
        _RULE_FILES + r"|\.github/copilot-instructions\.md$",
        Sort.RULES,
        shares="",
    ),
)
# These hold only in a folder that is no project and has no notes, such as Claude Code's `projects`.
SIDE_BY_SIDE = (
    Layout("", "[^/]+/", Sort.MEMORY, r"{}MEMORY\.md$"),
    Layout("", "[^/]+/memory/", Sort.MEMORY),
)
LOOKED_FOR = ", ".join(dict.fromkeys(layout.title for layout in LAYOUTS))

# What these hold is someone else's, or is not meant as this project's memory.
FOREIGN_FOLDERS = {
    *("node_modules", "site-packages", "vendor", "venv", ".venv", "worktrees", "dist", "target"),
    *("examples", "fixtures", "templates", "testdata"),
}
PROJECT_MARKS = {
    *(".claude", "CLAUDE.md", "AGENTS.md"),
    *("pyproject.toml", "package.json", "composer.json", "go.mod", "Cargo.toml", "pom.xml"),
}
_SUBAGENTS = ("agent-memory", "agent-memory-local")
_NAMES_NO_PROJECT = {
    *("memory", "memories", "memory-bank", "memory_bank", "cline_docs"),
    *("rules", "instructions", "steering", "docs", *_SUBAGENTS),
}


class Place(NamedTuple):
    """One source within a project. Both paths start at the project's top."""

    path: str
    folder: str  # The paths of its files start here. It is blank, or ends in a slash.
    sort: Sort

    @property
    def is_side(self) -> bool:
        """Say whether it is a subagent's, or a package's within the project."""
        folder = PurePosixPath(self.folder)
        return self.sort != Sort.RULES and bool(subagent_of(folder) or project_of(folder).parts)


def places(paths: Collection[str], layouts: Sequence[Layout] = LAYOUTS) -> dict[str, Place]:
    """Return each file and folder that holds memory or rules, with the place that it is part of.

    The project's own memory comes first. Then come its main rule files, so that they find room in a
    prompt.
    """
    listing = "\n".join(paths)

    @cache
    def has_sign(sign: str) -> bool:
        return bool(re.search(f"(?m)^{sign}", listing))

    found = {}
    for path in paths:
        for layout in layouts:
            match = re.match(layout.pattern, path)
            if match and has_sign(layout.sign.format(re.escape(match[0]))):
                if layout.sort and FOREIGN_FOLDERS.isdisjoint(match[0].rstrip("/").split("/")[:-1]):
                    found[match[0]] = _place(match[0], layout.sort, layout.shares)
                break
    return dict(
        sorted(found.items(), key=lambda pair: (pair[1].is_side, pair[1].sort, pair[1].path))
    )


def sort_of_folder(folder: PurePath) -> Sort | None:
    """Return what a folder holds, if its path alone shows it to be in one of the tools' folders."""
    for layout in LAYOUTS:
        if re.match(layout.pattern, f"{folder.as_posix()}/"):
            return None if layout.sign else layout.sort
    return None


def project_of(folder: AnyPath) -> AnyPath:
    """Return `shop` for `shop/.serena/memories`."""
    if subagent_of(folder):
        folder = folder.parent
    while folder.name in _NAMES_NO_PROJECT or folder.name.startswith("."):
        folder = folder.parent
    return folder


def subagent_of(folder: PurePath) -> str:
    if folder.parent.name in _SUBAGENTS:
        return folder.name
    return ""


def agent_name(project: str, folder: PurePath) -> str:
    """Name the agent for a folder of this project. Return "" if neither has a telling name."""
    return text.slugify(f"{project} {subagent_of(folder)}".strip()[-limits.NAME_CHARS :])


def _place(matched: str, sort: Sort, shares: str | None) -> Place:
    if shares is None:
        return Place(matched.rstrip("/"), matched[: matched.rfind("/") + 1], sort)
    return Place(shares, "", sort)
