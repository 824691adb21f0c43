"""Which earlier import a source repeats. Only hashes of paths and texts are compared."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from django.db.models import Count

from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.refusals import Invalid
from onmyradar.memories.models import Memory
from onmyradar.transfer.formats.memory_files import MemoryFile, digest
from onmyradar.transfer.importer.again import Answer
from onmyradar.transfer.models import Fingerprint
from onmyradar.transfer.report import Namesake, Question

TREE = "tree/"  # Before its company's key, stands for the folder of a tree.
_EXPORT = "export"
_ROOT_CHARS = 500  # It is part of a unique index.


class Unsure(Invalid):
    """The person has to say where the files go."""

    def __init__(self, why: str, namesakes: Iterable[Namesake] = (), *, needs_name: bool = False) -> None:
        super().__init__(why)
        self.question = Question(why, list(namesakes), needs_name)


@dataclass(frozen=True)
class Earlier:
    """One source of one agent, compared with the files at hand."""

    agent: Agent
    folder: str  # A path, or what stands for one where the files were uploaded.
    count: int  # How many files it had.
    shared: int  # How many of those have the name of a file at hand.
    identical: int  # How many of those have its text too.

    @property
    def is_path(self) -> bool:
        return Path(self.folder).is_absolute()

    @property
    def is_mostly_identical(self) -> bool:
        return 2 * self.identical > self.count

    def is_apart_from(self, root: str) -> bool:
        """It is still on this machine, so it has not moved to `root`."""
        return bool(root) and self.is_path and Path(self.folder).exists()

    @property
    def namesake(self) -> Namesake:
        # Without the path, which may be on a collaborator's machine.
        origin = "a folder" if self.is_path else "an upload"
        files = f"{text.counted(self.shared, 'file')} of the same name, {self.identical:,} with the same text"
        return Namesake(str(self.agent), f"{origin} into {self.agent} ({files})")


@dataclass(frozen=True)
class Folder:
    """The name under which a source's imports are recorded."""

    key: str = ""
    former_key: str = ""  # Set if the source was imported before.


def as_key(root: str) -> str:
    return text.one_line(root)[-_ROOT_CHARS:]


def imports_into(agents: Iterable[Agent], entries: list[MemoryFile], *, but: Collection[str] = ()) -> list[Earlier]:
    """The likeliest first."""
    by_id = {agent.pk: agent for agent in agents}
    by_path = {digest(entry.path): entry for entry in entries}
    marks = Fingerprint.objects.filter(agent__in=by_id, part=0).exclude(folder__in=but)
    shared = Counter[tuple[int, str]]()
    identical = Counter[tuple[int, str]]()
    for mark in marks.filter(path_digest__in=by_path):
        shared[mark.agent_id, mark.folder] += 1
        identical[mark.agent_id, mark.folder] += mark.content_digest in by_path[mark.path_digest].digests
    found = [
        Earlier(by_id[agent_id], folder, count, shared[agent_id, folder], identical[agent_id, folder])
        for agent_id, folder, count in marks.values_list("agent_id", "folder").annotate(Count("pk"))
    ]
    return sorted(found, key=lambda each: (-each.identical, -each.shared, each.agent.pk, each.folder))


def folder_in(
    agent: Agent, root: str, entries: list[MemoryFile], *, answer: str = "", salt: str = "", but: Collection[str] = ()
) -> Folder:
    """Follows a folder that has moved. `salt` tells apart uploads, and `but` names folders that this one is not."""
    root = as_key(root)
    if root.startswith(TREE):  # Its agents are known without any memory.
        return Folder(root, root)
    match = _match(root, imports_into([agent], entries, but=but), entries, answer)
    if match is None:
        contents = {entry.path: entry.digests[0] for entry in entries}
        sort = _EXPORT if any(entry.is_exported for entry in entries) else "upload"
        return Folder(root or f"{sort} {digest(json.dumps([contents, salt]))}")
    if root and match.folder != root:
        Fingerprint.objects.filter(agent=agent, folder=match.folder).update(folder=root)
    return Folder(root or match.folder, match.folder)


def _match(root: str, earlier: list[Earlier], entries: list[MemoryFile], answer: str) -> Earlier | None:
    if same_place := next((each for each in earlier if each.folder == root), None):
        return same_place
    similar = [each for each in earlier if each.shared]
    if answer == Answer.UPDATE and similar:
        return similar[0]
    similar = [each for each in similar if not each.is_apart_from(root)]
    is_export = any(entry.is_exported for entry in entries)
    if is_export and similar and are_exported_from(similar[0].agent, entries):
        # Each file says which revision it started from, so the folder that these first came from plays no part.
        similar = [each for each in similar if each.folder.startswith(_EXPORT) and each.is_mostly_identical]
    if answer == Answer.NEW or not similar:
        return None
    best = similar[0]
    if best.identical == best.shared:  # Either answer would give the same memories.
        return best if best.is_mostly_identical or best.shared == len(entries) else None
    if best.is_mostly_identical and ((root and best.is_path) or (is_export and best.folder.startswith(_EXPORT))):
        return best
    raise Unsure(f"{best.agent} has files of these names from an earlier import, with other text.", [best.namesake])


def are_exported_from(agent: Agent, entries: list[MemoryFile]) -> bool:
    """Whether each file that has a namesake among the agent's memories has the exact time of one of its revisions."""
    names = dict(agent.memories.filter(name__in=[entry.name for entry in entries]).values_list("pk", "name"))
    revisions = Memory.history.filter(id__in=names, changed_at__in={entry.modified for entry in entries})
    known = {(names[pk], at) for pk, at in revisions.values_list("id", "changed_at")}
    taken = set(names.values())
    return bool(taken) and all((entry.name, entry.modified) in known for entry in entries if entry.name in taken)
