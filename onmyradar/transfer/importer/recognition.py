"""Recognises what was imported before, keeping no name or text of any file."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from onmyradar.agents.models import Agent
from onmyradar.memories.models import Memory
from onmyradar.transfer.formats.memory_files import MemoryFile, digest
from onmyradar.transfer.importer import earlier
from onmyradar.transfer.models import Fingerprint

Parts = dict[int, Fingerprint]


class Ledger:
    """The fingerprints of the folder that is being imported into an agent."""

    def __init__(
        self, agent: Agent, root: str, entries: list[MemoryFile], live_ids: set[int], *, folder: str = ""
    ) -> None:
        self._agent = agent
        self._folder = folder or earlier.folder_in(agent, root, entries).key
        self._present = {digest(entry.path): entry for entry in entries}
        known = list(Fingerprint.objects.filter(agent=agent).select_related("memory"))
        self._deleted = {mark.content_digest for mark in known if mark.part == 0 and mark.memory_id not in live_ids}
        self._files: dict[str, Parts] = defaultdict(dict)
        for mark in known:
            if mark.folder == self._folder:
                self._files[mark.path_digest][mark.part] = mark
        self._follow_moves()

    def parts(self, entry: MemoryFile) -> Parts:
        return self._files[digest(entry.path)]

    def is_unchanged(self, entry: MemoryFile) -> bool:
        parts = self.parts(entry)
        return bool(parts) and parts[0].content_digest in entry.digests

    def is_new(self, entry: MemoryFile) -> bool:
        return not self.parts(entry) and self._deleted.isdisjoint(entry.digests)

    def memory_ids(self) -> set[int | None]:
        return {mark.memory_id for parts in self._files.values() for mark in parts.values()}

    def gone(self, unread: Collection[str]) -> list[Parts]:
        """Of each file that is no longer there. The `unread` paths are there, though they gave no entry."""
        there = {*self._present, *map(digest, unread)}
        return [parts for path, parts in self._files.items() if parts and path not in there]

    def forget(self, parts: Parts) -> None:
        """So that the file is new if it comes back."""
        Fingerprint.objects.filter(pk__in=[mark.pk for mark in parts.values()]).delete()

    def pass_over(self, entry: MemoryFile, held: dict[int, Memory]) -> None:
        """That the file has been seen and its memories were kept. They match it at no revision."""
        self.record((entry, part, memory) for part, memory in held.items())
        self._stored().filter(path_digest=digest(entry.path)).update(content_digest=entry.digests[0], revision=0)

    def record(self, matches: Iterable[tuple[MemoryFile, int, Memory]]) -> None:
        """That each memory now matches that part of that file."""
        marks = [
            Fingerprint(
                agent=self._agent,
                folder=self._folder,
                path_digest=digest(entry.path),
                part=part,
                content_digest=entry.digests[0],
                memory=memory,
                revision=memory.revision,
            )
            for entry, part, memory in matches
        ]
        place = ["agent", "folder", "path_digest", "part"]
        state = ["content_digest", "memory", "revision"]
        Fingerprint.objects.bulk_create(marks, update_conflicts=True, unique_fields=place, update_fields=state)

    def drop_parts(self, entry: MemoryFile, *, keep: int) -> None:
        self._stored().filter(path_digest=digest(entry.path), part__gte=keep).delete()

    def _follow_moves(self) -> None:
        """A new file that says what a vanished one said is that file, renamed or moved."""
        vanished = {parts[0].content_digest: path for path, parts in self._files.items() if path not in self._present}
        for path, entry in self._present.items():
            content = next((each for each in entry.digests if each in vanished), None)
            if content and path not in self._files:
                old = vanished.pop(content)
                self._files[path] = self._files.pop(old)
                self._stored().filter(path_digest=old).update(path_digest=path)

    def _stored(self) -> QuerySet[Fingerprint]:
        return Fingerprint.objects.filter(agent=self._agent, folder=self._folder)
