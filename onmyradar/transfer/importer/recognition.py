"""Recognises what was imported before, keeping no name or text of any file."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from django.db.models import QuerySet

from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.memories.models import Memory
from onmyradar.transfer.formats.memory_files import MemoryFile
from onmyradar.transfer.models import Fingerprint

_ROOT_CHARS = 500  # It is part of a unique index.

Parts = dict[int, Fingerprint]


class Ledger:
    """The fingerprints of the folder that is being imported into an agent."""

    def __init__(self, agent: Agent, root: str, entries: list[MemoryFile], live_ids: set[int]) -> None:
        self._agent = agent
        root = text.one_line(root)[-_ROOT_CHARS:]
        contents = {digest(entry.path): _content_digest(entry) for entry in entries}
        known = list(Fingerprint.objects.filter(agent=agent).select_related("memory"))
        firsts = [mark for mark in known if mark.part == 0]
        self._deleted = {mark.content_digest for mark in firsts if mark.memory_id not in live_ids}
        # An export's files differ from those that it was first imported from, so it is never that folder.
        is_export = any(entry.is_exported for entry in entries)
        self._folder = root if is_export else _same_folder(root, contents, firsts)
        self._files: dict[str, Parts] = defaultdict(dict)
        for mark in known:
            if mark.folder == self._folder:
                self._files[mark.path_digest][mark.part] = mark
        self._follow_moves(contents)
        if root and self._folder != root:
            self._stored().update(folder=root)
            self._folder = root

    def parts(self, entry: MemoryFile) -> Parts:
        return self._files[digest(entry.path)]

    def is_unchanged(self, entry: MemoryFile) -> bool:
        parts = self.parts(entry)
        return bool(parts) and parts[0].content_digest == _content_digest(entry)

    def is_new(self, entry: MemoryFile) -> bool:
        return not self.parts(entry) and _content_digest(entry) not in self._deleted

    def memory_ids(self) -> set[int | None]:
        return {mark.memory_id for parts in self._files.values() for mark in parts.values()}

    def record(self, matches: Iterable[tuple[MemoryFile, int, Memory]]) -> None:
        """That each memory now matches that part of that file."""
        marks = [
            Fingerprint(
                agent=self._agent,
                folder=self._folder,
                path_digest=digest(entry.path),
                part=part,
                content_digest=_content_digest(entry),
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

    def _follow_moves(self, contents: dict[str, str]) -> None:
        """A new file that says what a vanished one said is that file, renamed or moved."""
        vanished = {parts[0].content_digest: path for path, parts in self._files.items() if path not in contents}
        for path, content in contents.items():
            if path not in self._files and (old := vanished.pop(content, None)):
                self._files[path] = self._files.pop(old)
                self._stored().filter(path_digest=old).update(path_digest=path)

    def _stored(self) -> QuerySet[Fingerprint]:
        return Fingerprint.objects.filter(agent=self._agent, folder=self._folder)


def _same_folder(root: str, contents: dict[str, str], firsts: list[Fingerprint]) -> str:
    """Which earlier import this one repeats. Files of an unrelated folder must not replace their namesakes."""
    if root and any(mark.folder == root for mark in firsts):
        return root
    namesakes = [mark for mark in firsts if mark.path_digest in contents]
    identical = Counter(mark.folder for mark in namesakes if contents[mark.path_digest] == mark.content_digest)
    for folder, shared in Counter(mark.folder for mark in namesakes).most_common():
        if root and Path(folder).is_absolute() and Path(folder).is_dir():
            continue  # It is still there, so it has not moved here.
        # A folder that has moved still has most of its files. An upload has only its file names to go by.
        if 2 * identical[folder] > shared or (not root and 2 * shared >= len(contents)):
            return folder
    return root or f"upload {digest(json.dumps(contents))}"


def digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def _content_digest(entry: MemoryFile) -> str:
    return digest(json.dumps([entry.type, entry.description, entry.body]))
