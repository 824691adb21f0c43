"""Writes entries as memories, through the ordinary services, by the rules for importing again."""

from collections.abc import Collection
from typing import cast

from onmyradar.agents import redactions
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.memories import links, reading, trash, writing
from onmyradar.memories.models import Memory
from onmyradar.memories.writing import Draft
from onmyradar.transfer.formats import memory_files
from onmyradar.transfer.formats.memory_files import MemoryFile
from onmyradar.transfer.importer import splitting
from onmyradar.transfer.importer.again import Choices, Verdict
from onmyradar.transfer.importer.recognition import Ledger, Parts
from onmyradar.transfer.models import Origin
from onmyradar.transfer.report import DELETED_HERE, Outcome, Report, Versions

_GONE_BUT_CHANGED = "Its file was deleted at the source, but it has been changed or pinned here, so it stays."


class MemoryImporter:
    def __init__(
        self,
        actor: Actor,
        agent: Agent,
        root: str,
        found: list[MemoryFile],
        report: Report,
        *,
        folder: str = "",
        choices: Choices | None = None,
    ) -> None:
        self.choices = choices or Choices()
        self.actor = actor
        self.agent = agent
        self.report = report
        self.redacted = redactions.of(agent)
        for entry in found:
            entry.mask(self.redacted)
        live = dict(reading.of(agent).values_list("pk", "name"))
        self.live_ids = set(live)
        self.taken = set(live.values())
        self.created: dict[str, str] = {}  # Names by path.
        self._names_used = set(Memory.objects.filter(agent=agent).values_list("name", flat=True))  # Deleted ones too.
        self.wanted = {entry.name for entry in found}
        self.ledger = Ledger(agent, root, found, self.live_ids, folder=folder)
        self._paths_by_text: dict[tuple[str, str], str] = {}
        self._details: dict[str, list[str]] = {}  # Of the report's lines, by path.
        self.spoken_for = self.ledger.memory_ids()  # Memories that belong to a file of this folder.
        # What a batch has yet to write.
        self._drafts: list[tuple[MemoryFile, int, Draft]] = []
        self._updates: list[tuple[MemoryFile, int, Draft]] = []
        self._matches: list[tuple[MemoryFile, int, Memory]] = []
        self._unchanged: dict[Memory, MemoryFile] = {}
        # Refuses early what is sure not to fit; each batch checks again.
        if certain := sum(entry.name not in self.taken and self.ledger.is_new(entry) for entry in found):
            writing.require_room(agent, certain)

    def take_all(self, batch: list[MemoryFile]) -> None:
        for entry in batch:
            if any(draft["name"] == entry.name for _, _, draft in self._updates):
                self._flush()  # It may be a second export of that memory.
            self._take(entry)
        self._flush()

    def list_gone(self, paths: Collection[str]) -> None:
        """Reports the memories whose file is not among `paths`, or in one of them, and prunes them if asked."""
        gone = self.ledger.gone(paths)
        origins = Origin.objects.filter(memory__in=[parts[0].memory_id for parts in gone if 0 in parts])
        former_paths = dict(origins.values_list("memory_id", "path"))
        unread = tuple(f"{path}/" for path in paths)
        for parts in gone:
            held = [(mark, mark.memory) for mark in parts.values() if mark.memory and mark.memory_id in self.live_ids]
            names = [memory.name for _, memory in held]
            if not held or (path := former_paths.get(held[0][1].pk, names[0])).startswith(unread):
                continue
            if any(memory.pinned or memory.revision != mark.revision for mark, memory in held):
                self.report.add(path, Outcome.LEFT, names=names, details=[_GONE_BUT_CHANGED])
            elif self.choices.prunes:
                trash.delete(self.actor, self.agent, names=names, reason="Its file was deleted")
                self.ledger.forget(parts)
                self.report.add(path, Outcome.PRUNED, names=names, details=["Moved to Recently deleted."])
            else:
                self.report.add(path, Outcome.GONE, names=names, details=["Its file was deleted at the source."])

    def _take(self, entry: MemoryFile) -> None:
        prints = self.ledger.parts(entry)
        held = {part: mark.memory for part, mark in prints.items() if mark.memory_id in self.live_ids and mark.memory}
        first_path = self._paths_by_text.setdefault((entry.name, entry.digests[0]), entry.path)
        if not held and not self.ledger.is_new(entry):
            self.report.skip(entry.path, DELETED_HERE)
        elif not prints and first_path != entry.path:
            self.report.skip(entry.path, f"It is a copy of {first_path}.")
        elif self.ledger.is_unchanged(entry):
            self.report.add(entry.path, Outcome.UNCHANGED, names=[held[part].name for part in sorted(held)])
            if 0 in held:
                self._unchanged[held[0]] = entry  # Its other frontmatter may have changed all the same.
        elif not prints and entry.is_exported and (known := self._exported_from(entry)):
            self._take_back(entry, *known)
        else:
            edited = {part for part, memory in held.items() if memory.revision != prints[part].revision}
            self._write(entry, prints, held, edited)

    def _exported_from(self, entry: MemoryFile) -> tuple[Memory, Memory] | None:
        """The memory, live or deleted, of which this file is an export, and the revision that was exported."""
        if entry.name not in self._names_used:
            return None
        for memory in Memory.objects.filter(agent=self.agent, name=entry.name):
            if number := memory.revisions.filter(changed_at=entry.modified).values_list("revision", flat=True).first():
                return memory, memory.at(number)
        return None

    def _take_back(self, entry: MemoryFile, memory: Memory, exported: Memory) -> None:
        if memory.deleted_at:
            self.report.skip(entry.path, DELETED_HERE)
        elif memory.revision == exported.revision:
            self._write(entry, {}, {0: memory}, edited=set())
        elif _says(exported, _contents(entry, [entry.body], [entry.name])[0]):
            self.report.add(entry.path, Outcome.UNCHANGED, names=[memory.name])
        else:
            self._write(entry, {}, {0: memory}, edited={0})

    def _write(self, entry: MemoryFile, prints: Parts, held: dict[int, Memory], edited: set[int]) -> None:
        """`edited` are the parts that have changed here since they matched the file."""
        parts = splitting.split(entry.body)
        held = held or self._twins(entry, parts)
        names: list[str] = []
        for part in range(len(parts)):
            wish = _part_name(names[0], part) if names else entry.name
            names.append(held[part].name if part in held else self._free_name(wish, is_own=not part))
        contents = _contents(entry, parts, names)
        versions = Versions(_whole([held[part].content for part in sorted(held)]), _whole(contents))
        changed_here = any(part >= len(parts) or not _says(held[part], contents[part]) for part in edited)
        verdict = self.choices.decide(versions, file_changed=True, changed_here=changed_here)
        if verdict is Verdict.KEEP:
            self.ledger.pass_over(entry, held)
        if verdict in (Verdict.KEEP, Verdict.ASK):
            self.report.add(entry.path, verdict.outcome, names=names, details=verdict.details, versions=versions)
            return
        changed = len(held) > len(parts)
        self._drop_surplus(entry, held, len(parts))
        for part, content in enumerate(contents):
            if part in held:
                changed |= self._update(entry, part, held[part], content)
            elif part not in prints:  # A part that was deleted here stays deleted.
                note = memory_files.note_for(self.redacted.masked_name(entry.path))
                draft = {"name": names[part], "note": note, "at": entry.modified, **content}
                self._drafts.append((entry, part, cast(Draft, draft)))
                changed = True
        if changed:
            outcome = Outcome.UPDATED if held else Outcome.CREATED
            self.report.add(entry.path, outcome, names=names, details=_adjustments(entry, names, is_new=not held))
            self._details[entry.path] = self.report.lines[-1].details
        else:
            self.report.add(entry.path, Outcome.UNCHANGED, names=names)

    def _twins(self, entry: MemoryFile, parts: list[str]) -> dict[int, Memory]:
        """The memories that say exactly what this file says."""
        names = [_part_name(entry.name, part) for part in range(len(parts))]
        if not self.taken.issuperset(names):
            return {}
        by_name = {memory.name: memory for memory in reading.of(self.agent).filter(name__in=names)}
        twins = [by_name[name] for name in names if name in by_name and by_name[name].pk not in self.spoken_for]
        are_twins = len(twins) == len(parts) and all(map(_says, twins, _contents(entry, parts, names)))
        return dict(enumerate(twins)) if are_twins else {}

    def _free_name(self, wish: str, *, is_own: bool) -> str:
        name = wish
        if wish in self.taken or (wish in self.wanted and not is_own):
            options = text.numbered(wish)
            name = next(option for option in options if option not in self.taken and option not in self.wanted)
        self.taken.add(name)
        return name

    def _update(self, entry: MemoryFile, part: int, memory: Memory, content: dict[str, str]) -> bool:
        self.spoken_for.add(memory.pk)
        if _says(memory, content):
            self._matches.append((entry, part, memory))
            return False
        at = entry.modified if entry.modified > memory.changed_at else None
        draft = {
            "name": memory.name,
            "note": memory_files.note_for(self.redacted.masked_name(entry.path)),
            "at": at,
            **content,
        }
        self._updates.append((entry, part, cast(Draft, draft)))
        return True

    def _flush(self) -> None:
        updated = writing.update_all(self.actor, self.agent, [draft for _, _, draft in self._updates])
        self._matches += [(entry, part, each) for (entry, part, _), each in zip(self._updates, updated, strict=True)]
        made = writing.create_all(self.actor, self.agent, [draft for _, _, draft in self._drafts])
        new = [(entry, part, memory) for (entry, part, _), memory in zip(self._drafts, made, strict=True)]
        self.created |= {entry.path: memory.name for entry, part, memory in new if part == 0}
        self.ledger.record(self._matches + new)
        for entry, _, memory in self._matches + new:
            if memory.suspect and entry.path in self._details:
                self._details.pop(entry.path).append(f"marked suspect: {memory.suspect}")
        redacted = {origin.memory_id for origin in Origin.objects.filter(memory__in=self._unchanged, is_redacted=True)}
        firsts = {memory: entry for memory, entry in self._unchanged.items() if memory.pk not in redacted}
        firsts |= {memory: entry for entry, part, memory in self._matches + new if part == 0}
        origins = [
            Origin(memory=memory, path=self.redacted.masked_name(entry.path), title=entry.title, extra=entry.extra)
            for memory, entry in firsts.items()
        ]
        Origin.objects.bulk_create(
            origins, update_conflicts=True, unique_fields=["memory"], update_fields=["path", "title", "extra"]
        )
        links.add_aliases(
            {
                memory: (self.redacted.masked_name(entry.stem), entry.title, *entry.aliases)
                for memory, entry in firsts.items()
            }
        )
        self._drafts.clear()
        self._updates.clear()
        self._matches.clear()
        self._unchanged.clear()

    def _drop_surplus(self, entry: MemoryFile, held: dict[int, Memory], needed: int) -> None:
        if surplus := [memory.name for part, memory in held.items() if part >= needed]:
            trash.delete(self.actor, self.agent, names=surplus, reason="Its file became shorter")
            entry.adjustments.append(f"{', '.join(surplus)} moved to Recently deleted, as the file is shorter")
            self.ledger.drop_parts(entry, keep=needed)


def _says(memory: Memory, content: dict[str, str]) -> bool:
    return memory_files.as_read(memory.content) == content


def _whole(parts: list[dict[str, str]]) -> dict[str, str]:
    return parts[0] | {"body": "\n\n".join(part["body"] for part in parts)} if parts else {}


def _part_name(name: str, part: int) -> str:
    return text.with_suffix(name, f"-part-{part + 1}") if part else name


def _contents(entry: MemoryFile, parts: list[str], names: list[str]) -> list[dict[str, str]]:
    contents = []
    for part, body in enumerate(splitting.link_up(parts, names)):
        whole = f"Part {part + 1} of {len(parts)}: {entry.description}" if part else entry.description
        short = text.shorten(whole, limits.DESCRIPTION_CHARS)
        full = whole if short != whole and not part else ""
        contents.append({"type": entry.type, "description": short, "full_description": full, "body": body})
    return contents


def _adjustments(entry: MemoryFile, names: list[str], *, is_new: bool) -> list[str]:
    notes = list(entry.adjustments)
    if is_new and names[0] != entry.name:
        notes.append(f"the name {entry.name} was taken")
    if len(entry.description) > limits.DESCRIPTION_CHARS:
        notes.append("description shortened; the full text is kept")
    if len(names) > 1:
        notes.append(f"body split into {len(names)} linked parts")
    return notes
