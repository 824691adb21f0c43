"""Holds the files of one source, before anything is known of what they say."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, LimitReached
from onmyradar.transfer.layouts import Sort

AGENT_FOLDER = "_agent/"  # An export keeps here whatever is not a memory.
MANIFEST = f"{AGENT_FOLDER}agent.json"
EXPORT_RECORD = ".onmyradar-export.json"
LEAVES_ITS_FOLDER = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_MARKDOWN = (".md", ".markdown", ".mdc", ".cursorrules", ".clinerules", ".windsurfrules")
_CLUTTER = {EXPORT_RECORD, ".git", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}


class File(NamedTuple):
    path: str  # It is relative, with forward slashes.
    data: bytes
    modified: datetime | None = None


class Listed(NamedTuple):
    """A file that has not been read yet. `read` raises Invalid if it cannot be read."""

    path: str
    size: int = 0
    read: Callable[[], bytes] = bytes
    modified: datetime | None = None
    problem: str = ""


@dataclass
class FileSet:
    name: str = ""  # What to call its agent. It is blank if the files name no project.
    label: str = ""  # What to call the source.
    place: str = ""  # The path by which it is known again. An upload has none.
    project: str = ""  # This tells apart two projects of one name.
    prefix: str = ""  # What the report puts before each path.
    sort: Sort = Sort.MEMORY
    is_found: bool = False  # It was found in a project, and not named by the person.
    is_whole: bool = True  # Otherwise these are single files, and a missing one is not gone.
    is_side: bool = False  # It is a subagent's or a package's, beside the project's own.
    is_export: bool = False  # It may then be as large as a full agent.
    size: int = 0
    files: dict[str, File] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def add(self, listed: Listed, *, is_named: bool = False) -> None:
        """Read a file, or note why not. Passing a limit refuses the whole import."""
        path = storable(listed.path).rstrip()
        is_wanted = is_importable(path) or (is_named and is_graph(path))
        if is_wanted:
            self.size += listed.size
        require_within_limits(len(self.files) + len(self.skipped) + 1, self.size, self.is_export)
        try:
            if listed.problem:
                raise Invalid(listed.problem)
            if LEAVES_ITS_FOLDER.search(path):
                raise Invalid("Its path leaves the folder.")
            if not is_wanted:
                raise Invalid("It is not a Markdown file.")
            if listed.size > limits.IMPORT_FILE_BYTES:
                raise Invalid(f"It is over {limits.IMPORT_FILE_BYTES // 2**20} MB. Split it first.")
            path = posixpath.normpath(path)
            if path in self.files:
                raise Invalid("Another file has this path. Rename one, or import it by itself.")
            self.files[path] = File(path, listed.read(), listed.modified)
        except Invalid as refusal:
            self.skipped.append((path, storable(str(refusal))))


def storable(path: object) -> str:
    """Replace what a file's name may hold, but neither JSON nor a database can."""
    return text.UNSTORABLE.sub("\ufffd", str(path))


def is_importable(path: str) -> bool:
    path = f"/{path}".rstrip()
    return path.lower().endswith((*_MARKDOWN, "/memory.json", "/memory.jsonl")) or is_manifest(path)


def is_manifest(path: str) -> bool:
    return f"/{path}".endswith(f"/{MANIFEST}")


def is_graph(path: str) -> bool:
    """Say whether a file that is being imported is server-memory's."""
    return path.lower().endswith((".json", ".jsonl")) and not is_manifest(path)


def is_clutter(path: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in path.split("/"))


def require_within_limits(files: int = 0, size: int = 0, is_export: bool = False) -> None:
    if files > limits.IMPORT_FILES:
        raise LimitReached(f"There are over {limits.IMPORT_FILES:,} files. Import fewer at a time.")
    limit = limits.EXPORT_BYTES if is_export else limits.IMPORT_BYTES
    if size > limit:
        raise LimitReached(f"The files hold over {limit // 2**20} MB. Import fewer at a time.")
