"""Collects the files to import from this machine: a folder, a project, single files or a zip. It only reads."""

import os
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.transfer import project_layout
from onmyradar.transfer.formats import index_file, tree_layout
from onmyradar.transfer.importer import archives, projects
from onmyradar.transfer.local import claude_folders
from onmyradar.transfer.local.claude_folders import Boundary, LeftOut
from onmyradar.transfer.project_layout import Place, Sort
from onmyradar.transfer.source import (
    MANIFEST,
    TREE_FOLDER,
    Source,
    SourceFile,
    agent_name,
    is_clutter,
    is_graph,
    is_importable,
    require_within_limits,
)

_TOOLS_FOLDERS = (TREE_FOLDER, ".claude", ".cursor", ".github", ".serena", "agent-memory", "agent-memory-local")
# A linked folder that has or holds one of these names would have been searched, were it no link.
_SIGNS_OF_PLACES = (*_TOOLS_FOLDERS, ".windsurf", "memory-bank", "memory", "CLAUDE.md", "AGENTS.md")
_NOTES_SAMPLED = 20


def from_paths(paths: list[Path], *, prefer_tree: bool = True) -> Source:
    """The main source there. A project may have both an `.agents/` tree and memory; `prefer_tree` chooses."""
    found = find(paths, as_one=True)
    trees = list(filter(tree_layout.is_tree, found))
    others = [each for each in found if each not in trees and not (each.place and (each.holds_rules or each.is_side))]
    source = next(iter(trees + others if prefer_tree else others + trees), None)
    if source is None:
        raise NotFound(looked_for(paths))
    source.require_files(", ".join(map(str, paths)))
    return source


def find(paths: list[Path], *, as_one: bool = False, unsplit: Collection[Path] = ()) -> list[Source]:
    """With `as_one`, folders and files of memories are joined into one source, for one agent.

    The folders and zips in `unsplit` are read as memories, even if they look like a project.
    """
    finder = _Finder(as_one, unsplit)
    finder.add_all(paths)
    sources = [*finder.plain.values(), *finder.others]
    return [part for source in sources for part in projects.in_upload(source)]


def left_out(paths: list[Path]) -> list[str]:
    """Return a line for each place that the projects lead to and that `find` does not read."""
    finder = _Finder(as_one=False, unsplit=())
    finder.add_all(paths)
    return [text.one_line(f"Left out {each.path}. {each.reason}") for each in finder.left_out]


def looked_for(paths: list[Path]) -> str:
    """For when the paths gave nothing."""
    where = ", ".join(map(str, paths))
    folders = [path.resolve() for path in paths if path.is_dir() and not _is_one_folder(path.resolve())]
    if not folders:
        return f"There is nothing to import in {where}: no Markdown file there holds a memory."
    searched = (
        f"There is nothing to import in {where}. Looked for {project_layout.LOOKED_FOR}. "
        f"Claude Code's memory would be at {claude_folders.places_for(folders[0])[0]}. "
        "For memory in another place, name its folder or files."
    )
    return "\n".join([searched, *left_out(folders)])


class _Finder:
    def __init__(self, as_one: bool, unsplit: Collection[Path]) -> None:
        self._unsplit = unsplit
        self._as_one = as_one
        self.plain: dict[object, Source] = {}
        self.others: list[Source] = []
        self.left_out: list[LeftOut] = []

    def add_all(self, paths: list[Path]) -> None:
        for path in paths:
            if not path.exists():
                raise NotFound(f"There is no file or folder at {path}.")
            try:
                self.add(path.resolve())
            except OSError as error:
                raise Invalid(f"{path} cannot be read: {error.strerror}.") from None

    def add(self, path: Path) -> None:
        holds_rules = project_layout.sort_of_folder(path.as_posix()) is Sort.RULE_FOLDER
        if archives.is_zip(path.name) and path.is_file():
            require_within_limits(size=path.stat().st_size, is_export=True)
            source = self._source(path, Source(agent_name(path.stem), project=str(path)))
            source.is_one_folder |= path in self._unsplit
            archives.add_zip(source, path.name, path.read_bytes())
        elif path.is_dir():
            self._add_folder(path, holds_rules)
        elif is_graph(path.name):
            self.others.append(source := _named_after(path))
            source.root = str(path)
            _add_file(source, path, path.name, root=path.parent, is_named=True)
        else:
            source = self._source(path.parent, _named_after(path.parent, holds_rules=holds_rules))
            source.root = source.root or str(path.parent)
            source.is_whole = False
            _add_file(source, path, path.name, root=path.parent)

    def _source(self, path: Path, new: Source) -> Source:
        return self.plain.setdefault("" if self._as_one and not new.holds_rules else path, new)

    def _add_folder(self, folder: Path, holds_rules: bool) -> None:
        if folder not in self._unsplit and not _is_one_folder(folder) and self._add_project(folder):
            return
        add_folder(self._source(folder, _named_after(folder, holds_rules=holds_rules)), folder)

    def _add_project(self, folder: Path) -> bool:
        """False if it turns out to be a folder of notes."""
        if folder.name in _TOOLS_FOLDERS:
            project = next(parent for parent in folder.parents if parent.name not in _TOOLS_FOLDERS)
            boundary = Boundary(project)
            places = project_layout.places(_listing(folder, boundary))
            self._add_places(project, places)
            self._report(boundary)
            return bool(places or boundary.left_out)
        is_project = claude_folders.is_project(folder)
        has_notes = bool(_notes_in(folder) or any(folder.glob(f"*/{index_file.INDEX_NAME}")))
        boundary = Boundary(folder)
        places = project_layout.places(_listing(folder, boundary))
        memories = [place for place in places if not place.holds_rules]
        if has_notes and not is_project and not any(place.is_the_projects_own for place in memories):
            memories = []
        # A folder with nothing of its own may be a part of a project, such as its `src`.
        project = folder if is_project or has_notes or memories else claude_folders.checkout_of(folder)
        around = boundary if project == folder else Boundary(project)
        claudes = [place for place in claude_folders.places_for(project, around) if place.is_dir()]
        # A memory folder may be under git too, but it has no package or instructions of its own.
        is_notes_in_git = folder.name == "memory" or any(map(index_file.is_index, _notes_in(folder)))
        if not (claudes or memories or claude_folders.is_project(folder, by_git=not is_notes_in_git)):
            if not any(place.sort is Sort.RULE_FOLDER for place in places):
                return False
        elif claudes:
            self._add_claudes(project, claudes)
        read_already = {place.resolve() for place in claudes}
        self._add_places(folder, [place for place in places if (folder / place.path).resolve() not in read_already])
        self._report(boundary)
        if around is not boundary:
            self._report(around)
        return True

    def _report(self, boundary: Boundary) -> None:
        """Add a source without files, which carries what was left out into the import's report."""
        if not boundary.left_out:
            return
        project = boundary.project
        owner, name = claude_folders.owner_of(project, project)
        source = Source(name, root=str(project), project=owner, place=projects.TOP, is_whole=False)
        for path, reason in boundary.left_out:
            source.skipped.append((path.relative_to(project).as_posix(), reason))
        self.others.append(source)
        self.left_out += boundary.left_out

    def _add_claudes(self, project: Path, folders: list[Path]) -> None:
        is_keyed = folders[0].is_relative_to(claude_folders.config_folder() / "projects")
        if is_keyed and not (project / ".git").exists():
            project = claude_folders.checkout_of(project)
        owner, name = claude_folders.owner_of(folders[0], project)
        place = folders[0].relative_to(project) if folders[0].is_relative_to(project) else folders[0]
        source = self._source(project, Source(name, project=owner, place=place.as_posix()))
        for folder in folders:
            add_folder(source, folder)

    def _add_places(self, project: Path, places: list[Place]) -> None:
        def fill(source: Source, place: Place) -> None:
            path = project / place.path
            if source.is_side:
                source.project, source.name = claude_folders.owner_of(path)
            if path.is_dir():
                add_folder(source, path, within=project if place.holds_rules else path)
            else:
                source.root = str(project if place.holds_rules else path)
                _add_file(source, path, place.path if place.holds_rules else path.name, root=project)

        owner, name = claude_folders.owner_of(project, project)
        self.others += projects.sources_at(places, name=name, project=owner, fill=fill)


def _named_after(folder: Path, *, holds_rules: bool = False) -> Source:
    project, name = claude_folders.owner_of(folder)
    return Source(name, project=project, holds_rules=holds_rules)


def _notes_in(folder: Path) -> set[str]:
    return {child.name.lower() for child in folder.glob("*.[mM][dD]")} - {"readme.md"}


def _is_one_folder(folder: Path) -> bool:
    """Of memories or of rules, and not a project to look into."""
    if project_layout.sort_of_folder(folder.as_posix()) or (folder / MANIFEST).exists():
        return True
    if any(map(index_file.is_index, _notes_in(folder))) and not claude_folders.is_project(folder):
        return True
    notes = islice(filter(Path.is_file, chain(folder.glob("*.md"), folder.glob("[!.]*/*.md"))), _NOTES_SAMPLED)
    return projects.are_basic_memorys([_start_of(note) for note in notes])


def _start_of(note: Path) -> bytes:
    with suppress(OSError), note.open("rb") as opened:
        return opened.read(projects.NOTE_START_BYTES)
    return b""


def _listing(folder: Path, boundary: Boundary) -> list[str]:
    """Return the paths, from the project's top, that could be memory or rules.

    Other checkouts inside it are left alone, and no link to a folder is followed.
    """
    paths = []
    links = []
    for parent, folders, files in os.walk(folder):
        inside = Path(parent).relative_to(boundary.project)
        paths += [(inside / name).as_posix() for name in files if is_importable(name)]
        not_foreign = [name for name in folders if name not in project_layout.FOREIGN_FOLDERS]
        wanted = [name for name in not_foreign if not is_clutter(name)]
        links += [inside / name for name in wanted if Path(parent, name).is_symlink()]
        own = [name for name in wanted if not os.path.exists(f"{parent}/{name}/.git")]  # noqa: PTH110
        folders[:] = own if len(inside.parts) < limits.PROJECT_DEPTH else []
    return _within(boundary, paths, links)


def _within(boundary: Boundary, paths: list[str], linked_folders: list[Path]) -> list[str]:
    """Drop the places that leave the project, and have the boundary report them."""
    found = [place.path for place in project_layout.places(paths)]
    for link in sorted(linked_folders):
        is_in_a_place = any(map(link.is_relative_to, found))  # Reading that place reports the link.
        if not is_in_a_place and _may_hide_places(boundary.project, link):
            boundary.admits(boundary.project / link)
    outside = {path for path in found if not boundary.admits(boundary.project / path)}
    return [path for path in paths if path not in outside]


def _may_hide_places(project: Path, link: Path) -> bool:
    if link.name in _SIGNS_OF_PLACES or project_layout.sort_of_folder(link.as_posix()):
        return True
    return any(os.path.lexists(project / link / name) for name in _SIGNS_OF_PLACES)


def add_folder(source: Source, root: Path, *, within: Path | None = None) -> None:
    """A link to a file is followed if it stays `within` that folder, which by default is `root`."""
    # A second folder goes under a name of its own, so that its files stay distinct.
    telling = next((part for part in reversed(root.parts) if part not in ("memory", ".claude", TREE_FOLDER)), "")
    prefix = f"{text.slugify(telling[-limits.NAME_CHARS :])}/" if source.files else ""
    source.is_export |= (root / MANIFEST).exists() or any(root.glob(f"memory/*/*/{MANIFEST}"))
    source.root = source.root or str(root)

    def unreadable(error: OSError) -> None:
        source.skipped.append((os.path.relpath(error.filename, root), f"It cannot be read: {error.strerror}."))

    for parent, folders, files in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for path in (Path(parent, name) for name in (*folders, *sorted(files))):
            relative = prefix + path.relative_to(root).as_posix()
            if not path.is_dir():
                _add_file(source, path, relative, root=within or root)
            elif path.is_symlink():
                advice = claude_folders.how_to_import(path)
                source.skipped.append((relative, f"It is a link to a folder. {advice}"))


def _add_file(source: Source, path: Path, relative: str, *, root: Path, is_named: bool = False) -> None:
    try:
        if not path.resolve().is_relative_to(root.resolve()):
            advice = claude_folders.how_to_import(path)
            source.skipped.append((relative, f"It is a link that leaves the folder. {advice}"))
        elif not path.is_file():
            source.skipped.append((relative, "It is a broken link, or not an ordinary file."))
        elif source.admits(relative, (status := path.stat()).st_size, is_named=is_named):
            source.add(SourceFile(relative, path.read_bytes(), datetime.fromtimestamp(status.st_mtime, UTC)))
    except (OSError, RuntimeError) as error:
        source.skipped.append((relative, f"It cannot be read: {getattr(error, 'strerror', error)}."))
