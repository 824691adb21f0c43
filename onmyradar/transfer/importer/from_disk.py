"""Collects the files to import from this machine: a folder, a project, single files or a zip. It only reads."""

import os
from datetime import UTC, datetime
from pathlib import Path

from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.transfer.formats import index_file
from onmyradar.transfer.importer import archives
from onmyradar.transfer.local import claude_folders
from onmyradar.transfer.source import (
    MANIFEST,
    TREE_FOLDER,
    Source,
    SourceFile,
    agent_name,
    is_clutter,
    require_within_limits,
)


def from_paths(paths: list[Path], *, prefer_tree: bool = True) -> Source:
    """A project may have both an `.agents/` tree and Claude Code's memory; `prefer_tree` chooses."""
    source = Source()
    for path in paths:
        if not path.exists():
            raise NotFound(f"There is no file or folder at {path}.")
        path = path.resolve()
        if path.is_dir():
            source.name = source.name or claude_folders.name_for(path)
            for folder in (prefer_tree and _trees(path)) or _memory_folders(path):
                add_folder(source, folder)
        elif archives.is_zip(path.name):
            require_within_limits(size=path.stat().st_size)
            source.name = source.name or agent_name(path.stem)
            archives.add_zip(source, path.name, path.read_bytes())
        else:
            source.name = source.name or claude_folders.name_for(path.parent)
            source.root = source.root or str(path.parent)
            _add_file(source, path, path.name, root=path.parent)
    source.require_files(", ".join(map(str, paths)))
    return source


def _trees(folder: Path) -> list[Path]:
    # Other tools keep only skills in a folder of this name.
    is_tree = any((folder / TREE_FOLDER / mark).exists() for mark in ("memory", "squads", "config", "SYSTEM.md"))
    return [folder / TREE_FOLDER] if is_tree else []


def _memory_folders(folder: Path) -> list[Path]:
    try:
        notes = {child.name.lower() for child in folder.glob("*.[mM][dD]")} - {"readme.md"}
        has_index = any(map(index_file.is_index, notes)) or (folder / MANIFEST).exists()
    except OSError as error:
        raise Invalid(f"{folder} cannot be read: {error.strerror}.") from None
    is_project = claude_folders.is_project(folder)
    if folder.name == TREE_FOLDER or (has_index and not is_project):
        return [folder]
    # A folder without notes of its own may be a part of a project, such as its `src`.
    holds_notes = notes or any(folder.glob(f"*/{index_file.INDEX_NAME}"))
    project = folder if is_project or holds_notes else claude_folders.checkout_of(folder)
    places = claude_folders.places_for(project)
    if found := [place for place in places if place.is_dir()]:
        return found
    if (folder / "memory" / index_file.INDEX_NAME).exists():
        return [folder / "memory"]
    # A memory folder may be under git too, but it has no package or instructions of its own.
    if claude_folders.is_project(folder, by_git=not has_index and folder.name != "memory"):
        raise NotFound(
            f"{folder} looks like a project, but Claude Code has no memory for it at {places[0]}. "
            "Give the path of the memory folder, or of single files."
        )
    return [folder]


def add_folder(source: Source, root: Path) -> None:
    # A second folder goes under a name of its own, so that its files stay distinct.
    prefix = f"{agent_name(root.as_posix())}/" if source.files else ""
    source.root = source.root or str(root)

    def unreadable(error: OSError) -> None:
        source.skipped.append((os.path.relpath(error.filename, root), f"It cannot be read: {error.strerror}."))

    for parent, folders, files in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for path in (Path(parent, name) for name in (*folders, *sorted(files))):
            relative = prefix + path.relative_to(root).as_posix()
            if not path.is_dir():
                _add_file(source, path, relative, root=root)
            elif path.is_symlink():
                source.skipped.append((relative, "It is a link to a folder."))


def _add_file(source: Source, path: Path, relative: str, *, root: Path) -> None:
    try:
        if not path.resolve().is_relative_to(root.resolve()):
            source.skipped.append((relative, "It is a link that leaves the folder."))
        elif not path.is_file():
            source.skipped.append((relative, "It is a broken link, or not an ordinary file."))
        elif source.admits(relative, (status := path.stat()).st_size):
            source.add(SourceFile(relative, path.read_bytes(), datetime.fromtimestamp(status.st_mtime, UTC)))
    except (OSError, RuntimeError) as error:
        source.skipped.append((relative, f"It cannot be read: {getattr(error, 'strerror', error)}."))
