"""Imports entries into an agent, in one transaction and through the ordinary memory services."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from django.db import transaction

from onmyradar.accounts.models import User
from onmyradar.agents import access
from onmyradar.agents import services as agents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor, ActorKind
from onmyradar.core.refusals import NotFound
from onmyradar.memories import links, reading, trash, writing
from onmyradar.memories.models import Memory
from onmyradar.transfer import entries, splitting
from onmyradar.transfer.entries import Entry
from onmyradar.transfer.models import Origin
from onmyradar.transfer.recognition import Ledger, Parts
from onmyradar.transfer.report import Outcome, Report
from onmyradar.transfer.sources import Source

# Wraps the entries as they are worked through, to show progress.
Track = Callable[[list[Entry]], Iterable[Entry]]


def run(actor: Actor, source: Source, *, address: str = "", dry_run: bool = False, track: Track = iter) -> Report:
    """Creates the agent if need be. A dry run does all the same work, then rolls it back."""
    actor.require_person("import files")
    actor = replace(actor, kind=ActorKind.IMPORT)
    report = Report()
    for path, reason in source.skipped:
        report.add(path, Outcome.SKIPPED, details=[reason])
    found = entries.read_all(source.files, report)
    # A file that already has a valid name keeps it; one that only maps to that name takes the suffix.
    found.sort(key=lambda entry: (entry.stem != entry.name, entry.path.count("/"), entry.path))
    with transaction.atomic():
        agent = _target(actor, address, source.name, report)
        access.lock(actor, agent, Right.EDIT_MEMORY)
        importer = _Importer(actor, agent, source.root, found, report)
        for entry in track(found):
            importer.take(entry)
        report.agent = str(agent)
        transaction.set_rollback(dry_run)
    report.lines.sort(key=lambda line: line.path.lower())
    return report


def _target(actor: Actor, address: str, fallback_name: str, report: Report) -> Agent:
    username = User.objects.get(pk=actor.user_id).username
    address = address or f"{username}/{fallback_name}"
    try:
        return agents.get(actor, address)
    except agents.Renamed:
        raise
    except NotFound:
        owner, _, name = address.rpartition("/")
        if owner not in ("", username):
            raise
        report.created_agent = True
        return agents.create(actor, name=name)


class _Importer:
    def __init__(self, actor: Actor, agent: Agent, root: str, found: list[Entry], report: Report) -> None:
        self.actor, self.agent, self.report = actor, agent, report
        live = dict(reading.of(agent).values_list("pk", "name"))
        self.live_ids, self.taken = set(live), set(live.values())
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
            why = "It changed both in the file and here, so both were left as they are."
            self.report.add(entry.path, Outcome.CONFLICT, names=names, details=[why])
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
        """The memories that already say exactly what this file says, as after an export."""
        names = [_part_name(entry.name, part) for part in range(len(parts))]
        if not self.taken.issuperset(names):
            return {}
        by_name = {memory.name: memory for memory in reading.of(self.agent).filter(name__in=names)}
        twins = [by_name[name] for name in names if name in by_name and by_name[name].pk not in self.spoken_for]
        contents = [twin.content | {"body": entries.trimmed(twin.body)} for twin in twins]
        return dict(enumerate(twins)) if contents == _contents(entry, parts, names) else {}

    def _free_name(self, wish: str, *, is_own: bool) -> str:
        name = wish
        if wish in self.taken or (wish in self.wanted and not is_own):
            options = (text.with_suffix(wish, f"-{number}") for number in count(2))
            name = next(option for option in options if option not in self.taken and option not in self.wanted)
        self.taken.add(name)
        return name

    def _write_part(self, entry: Entry, part: int, name: str, content: dict[str, str], memory: Memory | None) -> Memory:
        note = text.shorten(text.one_line(f"From {entry.path}"), limits.NOTE_CHARS)
        if memory is None:
            memory = writing.create(self.actor, self.agent, name=name, note=note, at=entry.modified, **content)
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
