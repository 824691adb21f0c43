"""Finds the sources on this machine: in a project, a folder, single files or a zip."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from onmyradar.core import checkouts, limits, text
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.transfer import file_set, layouts
from onmyradar.transfer.file_set import MANIFEST, FileSet, Listed, storable
from onmyradar.transfer.finding import archives, from_upload, projects
from onmyradar.transfer.layouts import Place, Sort
from onmyradar.transfer.local import claude_folders
from onmyradar.transfer.local.claude_folders import Boundary

# A linked folder that has or holds one of these names would have been searched, were it no link.
_SIGNS_OF_PLACES = {
    *(".agents", ".claude", ".cursor", ".github", ".serena", ".windsurf", ".kiro", ".kilocode"),
    *(".codex", "agent-memory", "agent-memory-local", "memory-bank", "memory", "memories"),
    *("CLAUDE.md", "AGENTS.md"),
}


def find(paths: list[Path]) -> list[FileSet]:
    """Return the sources at these paths. Files of one folder, named one by one, are one source."""
    found: dict[str | int, FileSet] = {}
    for path in paths:
        if not path.exists():
            raise NotFound(f"There is no file or folder at {path}.")
        try:
            for each in _sources_at(path.resolve()):
                key: str | int = len(found)  # What a zip holds has no place, and is never merged.
                if each.place:
                    key = os.path.realpath(each.place)
                known = found.setdefault(key, each)
                known.files |= each.files
                known.skipped = list(dict.fromkeys(known.skipped + each.skipped))
        except OSError as error:
            raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    return list(found.values())


def read_folder(folder: Path) -> FileSet:
    """Read a folder as one source, whatever lies in it."""
    found = _empty_set_for(folder)
    found.is_export = (folder / MANIFEST).exists() or any(folder.glob(f"memory/*/*/{MANIFEST}"))
    for listed in _walk(folder, start=folder, within=folder):
        found.add(listed)
    return found


def left_out(found: list[FileSet]) -> list[str]:
    """Return a line for each place that a project leads to, and that was not read."""
    lines = []
    for each in found:
        if not each.files:
            lines += [text.one_line(f"Left out {path}. {why}") for path, why in each.skipped]
    return lines


def looked_for(paths: list[Path]) -> str:
    """Say why these paths gave nothing."""
    nothing = f"There is nothing to import in {', '.join(map(str, paths))}."
    if not paths[0].is_dir():
        return f"{nothing} No Markdown file there holds a memory."
    return (
        f"{nothing} Looked for {layouts.LOOKED_FOR}. "
        f"Claude Code's memory would be at {claude_folders.places_for(paths[0].resolve())[0]}. "
        "For memory in another place, name its folder or files."
    )


def _sources_at(path: Path) -> list[FileSet]:
    if path.is_dir() and layouts.sort_of_folder(path):
        return [read_folder(path)]
    if path.is_dir():
        return _in_project(path)
    if archives.is_zip(path.name):
        file_set.require_within_limits(size=path.stat().st_size, is_export=True)
        return from_upload.in_zip(str(path), path.read_bytes())
    is_graph = file_set.is_graph(path.name)
    found = _empty_set_for(path if is_graph else path.parent)
    found.is_whole = is_graph
    found.add(_listed(path, start=path.parent, within=path.parent), is_named=True)
    return [found]


def _empty_set_for(path: Path) -> FileSet:
    project, name = claude_folders.owner_of(path)
    sort = layouts.sort_of_folder(path) or Sort.MEMORY
    label = name
    if name != text.slugify(path.name):
        label = f"{name}/{path.name}"
    return FileSet(name, storable(label).strip("/"), storable(path), storable(project), sort=sort)


def _in_project(folder: Path) -> list[FileSet]:
    """Return a project's sources. A folder that is no project is read as one source of notes."""
    top = layouts.project_of(folder)
    if claude_folders.is_project(folder) and folder.name not in _SIGNS_OF_PLACES:
        top = folder  # A project may have a name such as `docs`.
    names = set(os.listdir(folder))  # noqa: PTH208
    if folder.name == "memory":
        names.discard(".git")  # A memory folder may be under git too.
    boundary = Boundary(top)
    places = projects.places_in(_search(folder, boundary), names)
    # A folder with nothing of its own may be a part of a project, such as its `src`.
    around = boundary
    if places is None and top == folder and not projects.has_notes(names):
        around = Boundary(claude_folders.checkout_of(folder))
    claude_memories = []
    if folder == top and not (places is None and "MEMORY.md" in names):
        claude_memories = list(
            filter(Path.is_dir, claude_folders.places_for(around.project, around))
        )
    only_leads_elsewhere = boundary.left_out and not projects.has_notes(names)
    if places is None and not claude_memories and not only_leads_elsewhere:
        return [read_folder(folder)]
    found = [
        _read_claude_memory(around.project, place, first=claude_memories[0])
        for place in claude_memories
    ]
    admitted = {
        start: place for start, place in (places or {}).items() if boundary.admits(top / start)
    }
    found += _read_places(top, admitted)
    for path, why in dict(boundary.left_out + around.left_out).items():
        found[-1].skipped.append((storable(os.path.relpath(path, top)), storable(why)))
    return found


def _read_claude_memory(project: Path, folder: Path, *, first: Path) -> FileSet:
    """Read one of the folders in which Claude Code keeps a project's memory."""
    is_keyed = first.is_relative_to(claude_folders.config_folder() / "projects")
    if is_keyed and not (project / ".git").exists():
        project = claude_folders.checkout_of(project)
    found = read_folder(folder)
    owner, found.name = claude_folders.owner_of(first, project)
    found.project = storable(owner)
    found.prefix = storable(f"{folder.as_posix().removeprefix(f'{project.as_posix()}/')}/")
    found.is_found = True
    return found


def _read_places(top: Path, places: dict[str, Place]) -> list[FileSet]:
    """Read each place, and add a last set without files for the lines about the whole project."""
    owner, name = claude_folders.owner_of(top, top)
    project = FileSet(name, name, project=storable(owner))
    listed: dict[str, Listed] = {}
    for start, place in places.items():
        # Rules are often links to one another's files. Memory stays within its own folder.
        within = top if place.sort == Sort.RULES else top / place.folder
        listed |= {each.path: each for each in _walk(top / start, start=top, within=within)}
    sets = projects.file_sets(places, listed.values(), project)
    for place, found in sets.items():
        found.place = storable(top / place.path)
        if found.is_side:
            owner, found.name = claude_folders.owner_of(top / place.path)
            found.project = storable(owner)
    return [*sets.values(), project]


def _search(folder: Path, boundary: Boundary) -> list[Listed]:
    """List the files that could be memory or rules, by their paths from the project's top.

    Other checkouts inside it are left alone, and no link to a folder is followed.
    """
    top = boundary.project
    listed = []
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        listed += [
            _listed(here / name, start=top, within=top)
            for name in files
            if file_set.is_importable(name)
        ]
        wanted = [
            name
            for name in folders
            if name not in layouts.FOREIGN_FOLDERS and not file_set.is_clutter(name)
        ]
        for link in filter(Path.is_symlink, sorted(here / name for name in wanted)):
            holds_a_sign = any(os.path.lexists(link / name) for name in _SIGNS_OF_PLACES)
            is_telling = link.name in _SIGNS_OF_PLACES or layouts.sort_of_folder(link)
            if (is_telling or holds_a_sign) and not layouts.sort_of_folder(here):
                boundary.admits(link)  # This reports the link if it leaves the project.
        is_deep = len(here.relative_to(top).parts) >= limits.PROJECT_DEPTH
        folders[:] = [
            name for name in wanted if not (is_deep or os.path.lexists(here / name / ".git"))
        ]
    return listed


def _walk(path: Path, *, start: Path, within: Path) -> Iterator[Listed]:
    """List a file, or all that a folder holds. Follow no link to a folder, except `path`.

    Names are relative to `start`. A link to a file is read only if that lies in `within`.
    """
    if not path.is_dir():
        yield _listed(path, start=start, within=within)
        return
    try:
        children = sorted(path.iterdir())
    except OSError as error:
        yield Listed(_relative(path, start), problem=f"It cannot be read: {error.strerror}.")
        return
    for child in children:
        if child.is_dir() and child.is_symlink():
            problem = f"It is a link to a folder. {claude_folders.how_to_import(child)}"
            yield Listed(_relative(child, start), problem=problem)
        elif not file_set.is_clutter(child.name):
            yield from _walk(child, start=start, within=within)


def _listed(path: Path, *, start: Path, within: Path) -> Listed:
    """List a file. A link is followed only if it stays `within` that folder."""
    relative = _relative(path, start)
    if path.is_symlink() and not checkouts.real(path).is_relative_to(checkouts.real(within)):
        problem = f"It is a link that leaves the folder. {claude_folders.how_to_import(path)}"
        return Listed(relative, problem=problem)
    if not os.path.isfile(path):  # noqa: PTH113
        return Listed(relative, problem="It is a broken link, or not an ordinary file.")
    status = path.stat()
    return Listed(
        relative, status.st_size, partial(_read, path), datetime.fromtimestamp(status.st_mtime, UTC)
    )


def _relative(path: Path, start: Path) -> str:
    return path.as_posix().removeprefix(start.as_posix()).lstrip("/")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Invalid(f"It cannot be read: {error.strerror}.") from None
