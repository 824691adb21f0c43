"""Sorts what a project holds into sources: one for each place where a tool keeps memory or rules."""

from collections.abc import Callable

from onmyradar.transfer import project_layout
from onmyradar.transfer.formats import index_file, tree_layout
from onmyradar.transfer.project_layout import Place, Sort
from onmyradar.transfer.source import MANIFEST, TREE_FOLDER, Source

TOP = "."  # The place of the rules that are single files.
NOTE_START_BYTES = 1_000
_BASIC_MEMORY_KEYS = (b"\ntitle:", b"\ntype:", b"\npermalink:")


def sources_at(places: list[Place], *, name: str, project: str, fill: Callable[[Source, Place], None]) -> list[Source]:
    """`name` is the project's. `fill` adds a place's files to its source."""
    sources: dict[str, Source] = {}
    for place in places:
        key = TOP if place.sort is Sort.RULE_FILE else place.path
        if key not in sources:
            package = "" if place.holds_rules else project_layout.project_of(place.folder).name
            sources[key] = Source(
                project_layout.agent_name(package or name, place.folder),
                project=project if place.is_the_projects_own else f"{project}/{place.path}",
                place=key,
                is_whole=key != TOP,
                is_side=not place.is_the_projects_own,
                holds_rules=place.holds_rules,
            )
        fill(sources[key], place)
    return list(sources.values())


def are_basic_memorys(notes: list[bytes]) -> bool:
    """Whether most of these files start as basic-memory's notes do."""
    return 2 * sum(all(key in note[:NOTE_START_BYTES] for key in _BASIC_MEMORY_KEYS) for note in notes) > len(notes)


def in_upload(upload: Source) -> list[Source]:
    """An upload or a zip of a project gives its places. Any other is one source."""
    paths = [file.path for file in upload.files]
    places = project_layout.places(paths)
    has_tools_folder = any(place.path.startswith(".") for place in places)
    is_memory_folder = any(index_file.is_index(path) and "/" not in path for path in paths) and not has_tools_folder
    is_bare_tree = tree_layout.is_tree(upload) and not any(path.startswith(f"{TREE_FOLDER}/") for path in paths)
    if upload.root or not (upload.is_whole and places) or MANIFEST in paths or is_memory_folder or is_bare_tree:
        return [upload]
    if upload.is_one_folder or are_basic_memorys([file.data for file in upload.files]):
        return [upload]

    def fill(source: Source, place: Place) -> None:
        folder = f"{place.path}/"
        # A tree's paths keep `.agents/`, by which it is known as one.
        cut = folder.removesuffix(f"{TREE_FOLDER}/") if place.sort is Sort.TREE else folder
        for file in upload.files:
            if f"{file.path}/".startswith(folder):
                source.add(file._replace(path=file.path.removeprefix(cut)))
        source.skipped += [(path.removeprefix(cut), why) for path, why in upload.skipped if path.startswith(folder)]

    return sources_at(places, name=upload.name, project="", fill=fill)
