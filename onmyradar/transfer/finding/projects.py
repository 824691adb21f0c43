"""Sorts a folder's files into sources, in the same way for a folder on disk and for an upload."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from onmyradar.core.refusals import Invalid
from onmyradar.transfer import layouts
from onmyradar.transfer.file_set import AGENT_FOLDER, MANIFEST, FileSet, Listed
from onmyradar.transfer.formats import index_file
from onmyradar.transfer.layouts import Place

_IN_NO_PLACE = "It is in none of the places where tools keep memory or rules."
_NOTES_SAMPLED = 20
_NOTE_BYTES = 100_000
_BASIC_MEMORY_KEYS = (b"\ntitle:", b"\ntype:", b"\npermalink:")


def places_in(listed: list[Listed], names: Collection[str]) -> dict[str, Place] | None:
    """Return where a project keeps memory and rules, or None for a plain folder of notes.

    `names` are those of the files and folders directly in it.
    """
    is_marked = not layouts.PROJECT_MARKS.isdisjoint(names)
    is_indexed = any(map(index_file.is_index, names)) and not is_marked
    if is_indexed or AGENT_FOLDER.rstrip("/") in names or _are_basic_memorys(listed):
        return None
    is_project = is_marked or ".git" in names
    is_bare = not (is_project or has_notes(names))
    table = layouts.LAYOUTS + layouts.SIDE_BY_SIDE if is_bare else layouts.LAYOUTS
    found = layouts.places([each.path for each in listed], table)
    # Among notes, a file such as GEMINI.md or a subfolder's memory does not make a project.
    telling = [place for place in found.values() if place.path and (is_bare or not place.is_side)]
    return found if is_project or telling else None


def has_notes(names: Iterable[str]) -> bool:
    return any(name.endswith(".md") and name != "readme.md" for name in map(str.lower, names))


def file_sets(
    places: dict[str, Place], listed: Iterable[Listed], project: FileSet
) -> dict[Place, FileSet]:
    """Give each place its files. `project` names the project, and lists every other file."""
    sets = {place: _empty_set(place, project) for place in places.values()}
    innermost_first = sorted(places, key=len, reverse=True)
    for each in listed:
        holder = next((start for start in innermost_first if each.path.startswith(start)), None)
        if holder is None:
            project.add(each._replace(problem=_IN_NO_PLACE))
        else:
            place = places[holder]
            sets[place].is_export |= each.path.endswith(MANIFEST)
            sets[place].add(each._replace(path=each.path.removeprefix(place.folder)))
    return sets


def _empty_set(place: Place, project: FileSet) -> FileSet:
    folder = PurePosixPath(place.folder)
    found = FileSet(
        name=project.name,
        label=f"{project.label}/{place.path}".strip("/"),
        project=project.project,
        prefix=place.folder,
        sort=place.sort,
        is_found=True,
        is_whole=bool(place.path),
        is_side=place.is_side,
    )
    if place.is_side:
        found.name = layouts.agent_name(layouts.project_of(folder).name or project.name, folder)
        found.project += f"/{layouts.project_of(folder)}"
    return found


def _are_basic_memorys(listed: list[Listed]) -> bool:
    """Say whether most notes near the top are basic-memory's, whose folder has no fixed name."""
    near_top = [each for each in listed if each.path.count("/") < 2 and each.path[0] != "."]
    notes = [each for each in near_top if each.path.endswith(".md") and each.size < _NOTE_BYTES]
    sample = notes[:_NOTES_SAMPLED]
    count = 0
    for note in sample:
        with suppress(Invalid):
            start = note.read()[:1_000]
            count += all(key in start for key in _BASIC_MEMORY_KEYS)
    return 2 * count > len(sample)
