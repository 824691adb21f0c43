"""The files of one import, wherever they came from."""

import posixpath
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, LimitReached
from onmyradar.transfer import project_layout

AGENT_FOLDER = "_agent/"  # Where an export keeps what is not a memory.
MANIFEST = f"{AGENT_FOLDER}agent.json"
TREE_FOLDER = ".agents"
EXPORT_RECORD = ".onmyradar-export.json"
_MARKDOWN = (".md", ".markdown", ".mdc", ".cursorrules", ".clinerules", ".windsurfrules")
_CLUTTER = (EXPORT_RECORD, ".git", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")
_TOOLS_FOLDER = re.compile(r"(?:^|/)(?:_agent|\.(?:agents|cursor|github|serena)|\.claude(?!/projects/))/")
_LEAVES = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")

T = TypeVar("T")


class SourceFile(NamedTuple):
    path: str  # Relative, with forward slashes.
    data: bytes
    modified: datetime | None = None


@dataclass
class Source:
    name: str = ""  # What to call the agent, if the user does not say.
    root: str = ""  # Where the files are; blank for an upload.
    files: list[SourceFile] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    _size: int = 0
    _paths: set[str] = field(default_factory=set)
    project: str = ""  # Tells apart two projects of one name.
    place: str = ""  # Where in the project it was found; blank if the user named it.
    is_whole: bool = True  # Otherwise these are single files, and the absence of another says nothing.
    is_side: bool = False  # A subagent's or a package's, found beside the project's own.
    holds_rules: bool = False
    is_export: bool = False  # It may then be as large as a full agent.
    is_one_folder: bool = False  # Of memories, whatever else lies among them.

    @property
    def is_left_out(self) -> bool:
        """Say whether it was found in a project and has only skipped paths to report."""
        return bool(self.place and self.skipped and not self.files and not self.is_whole)

    def admits(self, path: str, size: int, *, is_named: bool = False) -> bool:
        """Whether to read a file. Refuses the whole import once it passes a limit."""
        if is_clutter(path):
            return False
        is_wanted = is_importable(path) or (is_named and is_graph(path))
        self._size += size if is_wanted else 0
        require_within_limits(files=len(self.files) + len(self.skipped) + 1, size=self._size, is_export=self.is_export)
        if _LEAVES.search(path):
            self.skipped.append((path, "Its path leaves the folder."))
        elif not is_wanted:
            self.skipped.append((path, "It is not a Markdown file."))
        elif size > limits.IMPORT_FILE_BYTES:
            self.skipped.append((path, f"It is over {limits.IMPORT_FILE_BYTES // 2**20} MB. Split it first."))
        else:
            return True
        return False

    def add(self, file: SourceFile) -> None:
        """A second file of one name goes into a numbered folder, so that both arrive."""
        path = posixpath.normpath(text.UNSTORABLE.sub("\ufffd", file.path).rstrip())
        if path in self._paths:
            path = f"{len(self.files) + 1}/{path}"
        self._paths.add(path)
        self.files.append(file._replace(path=path))

    def without_wrapper(self, members: list[tuple[str, T]]) -> list[tuple[str, T]]:
        """Drops the folders that hold every importable file, as zipping a folder adds. They name the agent instead."""
        usable = [path for path, _ in members if is_importable(path) and not _LEAVES.search(path)]
        inside = [posixpath.dirname(posixpath.normpath(path)) for path in usable]
        wrapper = posixpath.commonpath(inside) if inside else ""
        # A tool's folder stays, since its name says what the files are.
        wrapper = _TOOLS_FOLDER.split(f"{wrapper}/")[0].rstrip("/")
        self.name = agent_name(wrapper) or self.name
        self.is_one_folder |= project_layout.sort_of_folder(wrapper) is project_layout.Sort.MEMORY
        return [
            (path if _LEAVES.search(path) else posixpath.normpath(path).removeprefix(f"{wrapper}/"), member)
            for path, member in members
        ]

    def require_files(self, where: str) -> None:
        if not self.files:
            why = " {}: {}".format(*self.skipped[0]) if self.skipped else ""
            raise Invalid(f"There is no Markdown file to import in {where}.{why}")


def is_importable(path: str) -> bool:
    name = PurePosixPath(path).name.lower().rstrip()
    return name.endswith(_MARKDOWN) or name in ("memory.json", "memory.jsonl") or is_manifest(path)


def is_manifest(path: str) -> bool:
    return f"/{path}".endswith(f"/{MANIFEST}")


def is_graph(path: str) -> bool:
    """Of a file that has been admitted: whether it is server-memory's."""
    return path.lower().endswith((".json", ".jsonl")) and not is_manifest(path)


def is_clutter(path: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in PurePosixPath(path).parts)


def require_within_limits(*, files: int = 0, size: int = 0, is_export: bool = False) -> None:
    if files > limits.IMPORT_FILES:
        raise LimitReached(f"There are over {limits.IMPORT_FILES:,} files. Import fewer at a time.")
    limit = limits.EXPORT_BYTES if is_export else limits.IMPORT_BYTES
    if size > limit:
        raise LimitReached(f"The files hold over {limit // 2**20} MB. Import fewer at a time.")


def agent_name(folder: str) -> str:
    path = PurePosixPath(folder)
    return project_layout.agent_name(project_layout.project_of(path).name, path)
