"""The files of one import, wherever they came from."""

import posixpath
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, LimitReached

AGENT_FOLDER = "_agent/"  # Where an export keeps what is not a memory.
MANIFEST = f"{AGENT_FOLDER}agent.json"
TREE_FOLDER = ".agents"
_MARKDOWN = (".md", ".markdown")
_CLUTTER = (".git", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")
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

    def admits(self, path: str, size: int) -> bool:
        """Whether to read a file. Refuses the whole import once it passes a limit."""
        if is_clutter(path):
            return False
        is_wanted = _is_wanted(path)
        self._size += size if is_wanted else 0
        require_within_limits(files=len(self.files) + len(self.skipped) + 1, size=self._size)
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
        usable = [path for path, _ in members if _is_wanted(path) and not _LEAVES.search(path)]
        inside = [posixpath.dirname(posixpath.normpath(path)) for path in usable]
        wrapper = posixpath.commonpath(inside) if inside else ""
        wrapper = f"{wrapper}/".partition(AGENT_FOLDER)[0].partition(f"{TREE_FOLDER}/")[0].rstrip("/")
        self.name = agent_name(wrapper) or self.name
        return [
            (path if _LEAVES.search(path) else posixpath.normpath(path).removeprefix(f"{wrapper}/"), member)
            for path, member in members
        ]

    def require_files(self, where: str) -> None:
        if not self.files:
            why = " {}: {}".format(*self.skipped[0]) if self.skipped else ""
            raise Invalid(f"There is no Markdown file to import in {where}.{why}")


def _is_wanted(path: str) -> bool:
    return path.lower().rstrip().endswith(_MARKDOWN) or f"/{path}".endswith(f"/{MANIFEST}")


def is_clutter(path: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in PurePosixPath(path).parts)


def require_within_limits(*, files: int = 0, size: int = 0) -> None:
    if files > limits.IMPORT_FILES:
        raise LimitReached(f"There are over {limits.IMPORT_FILES:,} files. Import fewer at a time.")
    if size > limits.IMPORT_BYTES:
        raise LimitReached(f"The files hold over {limits.IMPORT_BYTES // 2**20} MB. Import fewer at a time.")


def agent_name(folder: str) -> str:
    telling = (part for part in reversed(PurePosixPath(folder).parts) if part not in ("memory", ".claude", TREE_FOLDER))
    return text.slugify(next(telling, "")[-limits.NAME_CHARS :])
