"""Paths that were once imported as one source stay one, as release 0.1 took all that it was given."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from django.db.models import QuerySet

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import LimitReached
from onmyradar.transfer.formats.memory_files import digest
from onmyradar.transfer.importer import archives, contents, earlier, from_disk
from onmyradar.transfer.local import claude_folders
from onmyradar.transfer.models import Fingerprint
from onmyradar.transfer.report import Report
from onmyradar.transfer.source import Source

_NAMELESS = "imported"  # What 0.1 called the agent of a zip that named no project.


def find(actor: Actor, paths: list[Path], address: str) -> list[Source]:
    """As `from_disk.find`. `address` is the agent that the person named, if any."""
    found = from_disk.find(paths, as_one=bool(address))
    if len(found) == 1 and not found[0].place:
        return found
    marks = Fingerprint.objects.filter(agent__in=access.agents_for(actor, Right.EDIT_MEMORY), part=0)
    unsplit = [path for path in map(Path.resolve, paths) if _may_have_been_one(path, marks)]
    if not unsplit and (address or len(paths) == 1):
        return found
    try:
        joined = from_disk.find(paths, as_one=True, unsplit=unsplit)
    except LimitReached:  # Then they were never imported as one.
        return found
    if len(paths) > 1 and not (address or (joined and _are_the_same_folders(joined[0], marks))):
        return found
    return joined if _known(joined, marks, address) > _known(found, marks, address) else found


def _may_have_been_one(path: Path, marks: QuerySet[Fingerprint]) -> bool:
    if path.is_file():
        return archives.is_zip(path.name)
    return not claude_folders.is_project(path) and marks.filter(folder=earlier.as_key(str(path))).exists()


def _are_the_same_folders(joined: Source, marks: QuerySet[Fingerprint]) -> bool:
    """Only the first one's place was recorded, and every `memory-bank` has the same names. So the texts must agree."""
    recorded = set(marks.filter(folder=earlier.as_key(joined.root)).values_list("path_digest", "content_digest"))
    if not recorded:
        return False
    by_folder = defaultdict(list)
    for entry in contents.read(joined, Report(), takes_rules=False).entries:
        is_same = any((digest(entry.path), content) in recorded for content in entry.digests)
        by_folder[PurePosixPath(entry.path).parent.parts[:1]].append(is_same)
    return all(2 * sum(are_same) >= len(are_same) for are_same in by_folder.values())


def _known(sources: list[Source], marks: QuerySet[Fingerprint], address: str) -> int:
    """How many of the files have been imported under the paths that they have in these sources."""
    count = 0
    for source in sources:
        if source.root:
            own = marks.filter(folder=earlier.as_key(source.root))
        else:
            own = marks.filter(agent__name=address.rpartition("/")[2] or source.name or _NAMELESS)
        recorded = set(own.values_list("path_digest", flat=True))
        count += sum(digest(file.path) in recorded for file in source.files)
    return count
