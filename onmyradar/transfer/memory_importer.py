"""Writes entries as memories, through the ordinary services, by the rules for importing again."""

from itertools import count

from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.memories import links, reading, trash, writing
from onmyradar.memories.models import Memory
from onmyradar.transfer import entries, splitting
from onmyradar.transfer.entries import Entry
from onmyradar.transfer.models import Origin
from onmyradar.transfer.recognition import Ledger, Parts
from onmyradar.transfer.report import CHANGED_IN_BOTH, Outcome, Report


class MemoryImporter:
    def __init__(self, actor: Actor, agent: Agent, root: str, found: list[Entry], report: Report) -> None:
        self.actor, self.agent, self.report = actor, agent, report
        live = dict(reading.of(agent).values_list("pk", "name"))
        self.live_ids, self.taken = set(live), set(live.values())
        self.created: dict[str, str] = {}  # Names by path.
        self.wanted = {entry.name for entry in found}
        self.ledger = Ledger(agent, root, found, self.live_ids)
        self.spoken_for = self.ledger.memory_ids()  # Memories that belong to a file of this folder.
        # Refuses early what is sure not to fit; each create checks again.
        if certain := sum(entry.name not in self.taken and self.ledger.is_new(entry) for entry in found):
            writing.require_room(agent, certain)

    def take(self, entry: Entry) -> None:
        prints = self.ledger.parts(entry)
        held = {part: mark.memory for part, mark in prints.items() if mark.memory_id in self.live_ids and mark.memory}
        if not held and not self.ledger.is_new(entry):
            self.report.add(entry.path, Outcome.SKIPPED, details=["Its memory was deleted here."])
        elif self.ledger.is_unchanged(entry):
            self.report.add(entry.path, Outcome.UNCHANGED, names=[held[part].name for part in sorted(held)])
            if 0 in held:
                self._keep_origin(entry, held[0])
        else:
            self._write(entry, prints, held)

    def _write(self, entry: Entry, prints: Parts, held: dict[int, Memory]) -> None:
        parts = splitting.split(entry.body)
        held = held or self._twins(entry, parts)
        names: list[str] = []
        for part in range(len(parts)):
            wish = _part_name(names[0], part) if names else entry.name
            names.append(held[part].name if part in held else self._free_name(wish, is_own=not part))
        contents = _contents(entry, parts, names)
        edited_here = [part for part, memory in held.items() if prints and memory.revision != prints[part].revision]
        if any(part >= len(parts) or held[part].content != contents[part] for part in edited_here):
            self.report.add(entry.path, Outcome.CONFLICT, names=names, details=[CHANGED_IN_BOTH])
            return
        before = {part: memory.revision for part, memory in held.items()}
        written = {
            part: self._write_part(entry, part, names[part], content, held.get(part))
            for part, content in enumerate(contents)
            if part in held or part not in prints  # A part that was deleted here stays deleted.
        }
        self._drop_surplus(entry, held, len(parts))
        if before == {part: memory.revision for part, memory in written.items()}:
            self.report.add(entry.path, Outcome.UNCHANGED, names=names)
        else:
            outcome = Outcome.UPDATED if held else Outcome.CREATED
            self.report.add(entry.path, outcome, names=names, details=_adjustments(entry, names))

    def _twins(self, entry: Entry, parts: list[str]) -> dict[int, Memory]:
        """The memories that say exactly what this file says, or of which it is an edited export."""
        names = [_part_name(entry.name, part) for part in range(len(parts))]
        if not self.taken.issuperset(names):
            return {}
        by_name = {memory.name: memory for memory in reading.of(self.agent).filter(name__in=names)}
        twins = [by_name[name] for name in names if name in by_name and by_name[name].pk not in self.spoken_for]
        contents = [twin.content | {"body": entries.trimmed(twin.body)} for twin in twins]
        was_exported = len(parts) == len(twins) == 1 and entry.is_exported and twins[0].changed_at == entry.modified
        return dict(enumerate(twins)) if was_exported or contents == _contents(entry, parts, names) else {}

    def _free_name(self, wish: str, *, is_own: bool) -> str:
        name = wish
        if wish in self.taken or (wish in self.wanted and not is_own):
            options = (text.with_suffix(wish, f"-{number}") for number in count(2))
            name = next(option for option in options if option not in self.taken and option not in self.wanted)
        self.taken.add(name)
        return name

    def _write_part(self, entry: Entry, part: int, name: str, content: dict[str, str], memory: Memory | None) -> Memory:
        note = entries.note_for(entry.path)
        if memory is None:
            memory = writing.create(self.actor, self.agent, name=name, note=note, at=entry.modified, **content)
            self.created.setdefault(entry.path, name)
        elif memory.content | {"body": entries.trimmed(memory.body)} != content:
            memory = writing.update(
                self.actor,
                self.agent,
                name=name,
                base=memory.revision,
                note=note,
                at=entry.modified,
                **content,
            )
        self.spoken_for.add(memory.pk)
        self.ledger.record(entry, part, memory)
        if part == 0:
            self._keep_origin(entry, memory)
        return memory

    def _keep_origin(self, entry: Entry, memory: Memory) -> None:
        origin = {"path": entry.path, "title": entry.title, "extra": entry.extra}
        if not Origin.objects.filter(memory=memory, **origin).exists():
            Origin.objects.update_or_create(memory=memory, defaults=origin)
            links.add_aliases(memory, [entry.stem, entry.title])

    def _drop_surplus(self, entry: Entry, held: dict[int, Memory], needed: int) -> None:
        if surplus := [memory.name for part, memory in held.items() if part >= needed]:
            trash.delete(self.actor, self.agent, names=surplus, reason="Its file became shorter")
            entry.adjustments.append(f"{', '.join(surplus)} moved to Recently deleted, as the file is shorter")
            self.ledger.drop_parts(entry, keep=needed)


def _part_name(name: str, part: int) -> str:
    return text.with_suffix(name, f"-part-{part + 1}") if part else name


def _contents(entry: Entry, parts: list[str], names: list[str]) -> list[dict[str, str]]:
    contents = []
    for part, body in enumerate(splitting.link_up(parts, names)):
        whole = f"Part {part + 1} of {len(parts)}: {entry.description}" if part else entry.description
        short = text.shorten(whole, limits.DESCRIPTION_CHARS)
        full = whole if short != whole and not part else ""
        contents.append({"type": entry.type, "description": short, "full_description": full, "body": body})
    return contents


def _adjustments(entry: Entry, names: list[str]) -> list[str]:
    notes = list(entry.adjustments)
    if names[0] != entry.name:
        notes.append(f"the name {entry.name} was taken")
    if len(entry.description) > limits.DESCRIPTION_CHARS:
        notes.append("description shortened; the full text is kept")
    if len(names) > 1:
        notes.append(f"body split into {len(names)} linked parts")
    return notes
