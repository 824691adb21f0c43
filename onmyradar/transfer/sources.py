"""Collects the files to import from a folder, a project or single files. It only ever reads."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, LimitReached, NotFound
from onmyradar.transfer import claude_folders, index_file

_MARKDOWN = (".md", ".markdown")
_CLUTTER = (".git", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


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

    def admits(self, path: str, size: int) -> bool:
        """Whether to read a file. Refuses the whole import once it passes a limit."""
        parts = PurePosixPath(path).parts
        if any(part in _CLUTTER or part.startswith("._") for part in parts):
            return False
        if len(self.files) + len(self.skipped) >= limits.IMPORT_FILES:
            raise LimitReached(f"There are over {limits.IMPORT_FILES:,} files. Import a smaller folder.")
        if not path.lower().rstrip().endswith(_MARKDOWN):
            self.skipped.append((path, "It is not a Markdown file."))
            return False
        self._size += size
        if self._size > limits.IMPORT_BYTES:
            raise LimitReached(f"The files hold over {limits.IMPORT_BYTES // 2**20} MB. Import fewer at a time.")
        return True


def from_paths(paths: list[Path]) -> Source:
    source = Source()
    for path in paths:
        if not path.exists():
            raise NotFound(f"There is no file or folder at {path}.")
        path = path.resolve()
        source.name = source.name or _agent_name(path if path.is_dir() else path.parent)
        if not path.is_dir():
            source.root = source.root or str(path.parent)
            _add_file(source, path, path.name, root=path.parent)
            continue
        for folder in _memory_folders(path):
            source.root = source.root or str(folder)
            # A second folder goes under a name of its own, so that its files stay distinct.
            _add_folder(source, folder, prefix=f"{_agent_name(folder)}/" if source.files else "")
    if not source.files:
        why = f" {source.skipped[0][0]}: {source.skipped[0][1]}" if source.skipped else ""
        raise Invalid(f"There is no Markdown file to import in {', '.join(map(str, paths))}.{why}")
    return source


def _memory_folders(folder: Path) -> list[Path]:
    try:
        if any(index_file.is_index(child.name) for child in folder.iterdir()):
            return [folder]
    except OSError as error:
        raise Invalid(f"{folder} cannot be read: {error.strerror}.") from None
    places = claude_folders.places_for(folder)
    if found := [place for place in places if place.is_dir()]:
        return found
    if (folder / "memory" / index_file.INDEX_NAME).exists():
        return [folder / "memory"]
    if claude_folders.is_project(folder) and folder.name != "memory":
        raise NotFound(
            f"{folder} looks like a project, but Claude Code has no memory for it at {places[0]}. "
            "Give the path of the memory folder, or of single files."
        )
    return [folder]


def _add_folder(source: Source, root: Path, prefix: str) -> None:
    def unreadable(error: OSError) -> None:
        source.skipped.append((os.path.relpath(error.filename, root), f"It cannot be read: {error.strerror}."))

    for parent, folders, files in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if name not in _CLUTTER)
        for path in (Path(parent, name) for name in (*folders, *sorted(files))):
            relative = prefix + path.relative_to(root).as_posix()
            if not path.is_dir():
                _add_file(source, path, relative, root=root)
            elif path.is_symlink():
                source.skipped.append((relative, "It is a link to a folder."))


def _add_file(source: Source, path: Path, relative: str, *, root: Path) -> None:
    relative = os.fsencode(relative).decode(errors="replace")
    try:
        if not path.resolve().is_relative_to(root.resolve()):
            source.skipped.append((relative, "It is a link that leaves the folder."))
        elif not path.is_file():
            source.skipped.append((relative, "It is a broken link, or not an ordinary file."))
        elif source.admits(relative, (status := path.stat()).st_size):
            source.files.append(SourceFile(relative, path.read_bytes(), datetime.fromtimestamp(status.st_mtime, UTC)))
    except (OSError, RuntimeError) as error:
        source.skipped.append((relative, f"It cannot be read: {getattr(error, 'strerror', error)}."))


def _agent_name(folder: Path) -> str:
    telling = (part for part in reversed(folder.parts) if part not in ("memory", ".claude"))
    return text.slugify(next(telling, "")[-limits.NAME_CHARS :]) or "imported"
