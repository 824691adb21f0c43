"""Finds the sources among files that have no path on this machine: an upload, or a zip."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from onmyradar.core.refusals import Invalid
from onmyradar.transfer import file_set, layouts
from onmyradar.transfer.file_set import LEAVES_ITS_FOLDER, File, FileSet, Listed
from onmyradar.transfer.finding import archives, projects

# A tool's folder is never taken for a wrapper, since its name says what the files are.
_TOOLS_FOLDER = re.compile(
    r"((?:^|/)\.(?:agents|claude|codex|cursor|github|kiro|serena))/.*|(?:^|/)_agent(?:/.*|$)"
)


def find(files: Sequence[File]) -> list[FileSet]:
    """Return an upload's sources: one for each zip and folder, and one for its single files."""
    if not files:
        raise Invalid("Choose Markdown files, a zip or a folder.")
    files = [file for file in files if not file_set.is_clutter(file.path)]
    file_set.require_within_limits(len(files), sum(len(file.data) for file in files))
    found = []
    folders = defaultdict(list)
    single = FileSet(
        label="single files", is_whole=all(file_set.is_graph(file.path) for file in files)
    )
    for number, file in enumerate(files):
        listed = Listed(file.path, len(file.data), partial(bytes, file.data))
        if "/" in file.path:
            folders[file.path.partition("/")[0]].append(listed)
        elif archives.is_zip(file.path):
            for each in in_zip(file.path, file.data):
                each.project += f" {number}"  # Two zips may have one name.
                found.append(each)
        else:
            single.add(listed, is_named=True)
    for name, in_folder in folders.items():
        found += _sorted_out(in_folder, name, "")
    if single.files or single.skipped:
        found.append(single)
    if not any(each.files for each in found):
        causes = [f" {path}: {why}" for each in found for path, why in each.skipped]
        raise Invalid(f"There is no Markdown file to import in the upload.{''.join(causes[:1])}")
    return found


def in_zip(name: str, data: bytes) -> list[FileSet]:
    path = PurePosixPath(name)
    project = layouts.project_of(PurePosixPath(path.stem)).name
    found = _sorted_out(archives.listing(name, data), path.name, project)
    for each in found:
        each.project = file_set.storable(name + each.project)
    return found


def _sorted_out(listed: list[Listed], label: str, name: str) -> list[FileSet]:
    """Sort the files of one zip or folder into sources.

    The folders around all the files, as zipping adds them, name the project. Failing that, `name`
    does.
    """
    usable = [each.path for each in listed if file_set.is_importable(each.path)]
    parents = [posixpath.dirname(path) for path in usable if not LEAVES_ITS_FOLDER.search(path)]
    common = PurePosixPath(_TOOLS_FOLDER.sub(r"\1", posixpath.commonpath(parents or [""])))
    top = layouts.project_of(common)
    label = file_set.storable(label)
    whole = FileSet(layouts.agent_name(top.name or name, top), label, project=label)
    names = {each.path.partition("/")[0] for each in _within(listed, common)}
    places = projects.places_in(_within(listed, top), names)
    if places is None:
        whole.name = layouts.agent_name(top.name or name, common)
        whole.is_export = any(map(file_set.is_manifest, usable))
        for each in _within(listed, common):
            whole.add(each)
        return [whole]
    return [*projects.file_sets(places, _within(listed, top), whole).values(), whole]


def _within(listed: list[Listed], folder: PurePosixPath) -> list[Listed]:
    return [
        each._replace(path=each.path.removeprefix("./").removeprefix(f"{folder}/"))
        for each in listed
    ]
