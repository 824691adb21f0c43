"""Plans what becomes of the memories of one agent."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from onmyradar.agents.documents import Prepared
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.memories import writing
from onmyradar.memories.models import Memory
from onmyradar.memories.writing import Draft
from onmyradar.transfer.formats import frontmatter, memory_files
from onmyradar.transfer.formats.memory_files import Digests, MemoryFile
from onmyradar.transfer.importer import splitting
from onmyradar.transfer.importer.choices import Choices
from onmyradar.transfer.importer.stored import Held
from onmyradar.transfer.importer.targets import Intake
from onmyradar.transfer.models import Fingerprint, Origin
from onmyradar.transfer.report import DELETED_HERE, Line, Outcome, Versions

MASKED = "masked text that was redacted"
_GONE_BUT_CHANGED = (
    "Its file was deleted at the source, but it has been changed or pinned here, so it stays."
)
_GONE_BUT_GUARDS = "Its file was deleted at the source, but it has Stop first here, so it stays."

Prints = list[Fingerprint]  # A long file has one for each of its parts.


@dataclass
class MemoryChanges:
    prepared: list[Prepared] = field(default_factory=list)
    deletions: list[tuple[Memory, str]] = field(default_factory=list)  # Each has its reason.
    old_prints: Prints = field(default_factory=list)
    new_prints: Prints = field(default_factory=list)
    # Each has the names that links may use.
    origins: list[tuple[Origin, list[str]]] = field(default_factory=list)


@dataclass
class _Match:
    """A note, with what is stored of it and its line in the report."""

    note: MemoryFile
    prints: Prints
    line: Line
    memories: dict[int, Memory] = field(default_factory=dict)  # The keys are the parts' numbers.


class MemoryPlanner:
    def __init__(
        self, actor: Actor, agent: Any, held: Held, exported: dict[Any, Any], choices: Choices
    ) -> None:
        self._actor = actor
        self._agent = agent
        self._held = held
        self._exported = exported
        self._choices = choices
        self._by_name = {memory.name: memory for memory in held.memories.values()}
        self._taken = set(self._by_name)
        self._deleted = {
            each.content_digest for each in held.fingerprints if each.memory_id not in held.memories
        }
        # These are the files of each source that no file at hand has been matched with yet.
        self._unmatched: dict[int | None, dict[str, Prints]] = defaultdict(
            lambda: defaultdict(list)
        )
        for each in held.fingerprints:
            self._unmatched[each.source_id][each.path_digest].append(each)

    def plan(
        self, intake: Intake, changes: MemoryChanges, on_file: Callable[[], None]
    ) -> list[Line]:
        notes = intake.contents.notes
        matched = self._match(intake, memory_files.with_sections(notes))
        notes = _as_imported(notes, matched)
        wanted = {note.name for note in notes}
        first_paths: dict[object, str] = {}
        lines = []
        for note in notes:
            on_file()
            line = Line(intake.contents.prefix + note.path, Outcome.SKIPPED)
            first_path = first_paths.setdefault((note.name, note.digests.content_digest), note.path)
            if first_path != note.path and note not in matched:
                line.details = [f"It is a copy of {first_path}."]
            else:
                try:
                    self._plan_note(
                        intake, _Match(note, matched.get(note, []), line), wanted, changes
                    )
                except Invalid as refusal:  # One file that a write refuses must not stop the rest.
                    line = Line(line.path, Outcome.SKIPPED, [str(refusal)])
            lines.append(line)
        return lines

    def plan_gone(self, intake: Intake, changes: MemoryChanges) -> list[Line]:
        """List the memories whose file is gone. Call this after all files have been planned."""
        lines = []
        unread = tuple(f"{line.path}/" for line in intake.contents.lines)
        for prints in self._unmatched.pop(intake.source.pk, {}).values():
            held = list(self._memories_of(prints).values())
            if not held:
                continue
            origin = self._held.origins.get(held[0].pk)
            path = intake.contents.prefix + (origin.path if origin else held[0].name)
            if f"{path}/".startswith(unread):
                continue
            line = Line(
                path, Outcome.GONE, ["Its file was deleted at the source."], list(map(str, held))
            )
            if any(memory.guarded_commands for memory in held):
                line = replace(line, outcome=Outcome.LEFT, details=[_GONE_BUT_GUARDS])
            elif any(memory.pinned or not self._wrote(prints, memory) for memory in held):
                line = replace(line, outcome=Outcome.LEFT, details=[_GONE_BUT_CHANGED])
            elif self._choices.prunes:
                line = replace(line, outcome=Outcome.PRUNED, details=["Moved to Recently deleted."])
                changes.deletions += [(memory, "Its file was deleted") for memory in held]
                changes.old_prints += prints  # The file is then new if it comes back.
            lines.append(line)
        return lines

    def _match(self, intake: Intake, notes: list[MemoryFile]) -> dict[MemoryFile, Prints]:
        """Find each note's fingerprints in its source: by path, else by text, else by name."""
        unmatched = self._unmatched[intake.earlier.pk if intake.earlier else None]
        keys = ["path_digest", "content_digest"]
        if intake.is_whole:
            keys += ["body_digest", "name_digest"]
        matched = {}
        for key in keys:
            paths: dict[Hashable, str] = {
                getattr(prints[0], key): path for path, prints in unmatched.items()
            }
            for note in notes:
                if note not in matched and (path := paths.pop(getattr(note.digests, key), None)):
                    matched[note] = unmatched.pop(path)
        return matched

    def _memories_of(self, prints: Prints) -> dict[int, Memory]:
        return {
            each.part: memory
            for each in prints
            if (memory := self._held.memories.get(each.memory_id))
        }

    def _plan_note(
        self, intake: Intake, match: _Match, wanted: set[str], changes: MemoryChanges
    ) -> None:
        prints, line = match.prints, match.line
        note = self._as_first_read(match.note, prints)
        # These stay unmasked, or a redaction would look like a changed file.
        digests = note.digests
        exported = self._as_exported(intake, note)
        held = self._memories_of(prints or exported)
        if not held and (prints or exported or digests.content_digest in self._deleted):
            line.details = [DELETED_HERE]
            return
        is_same = [_is_same(note, each) for each in (*prints[:1], *exported)]
        note = match.note = self._masked(note)
        if any(is_same):
            line.outcome = Outcome.UNCHANGED
            line.names = list(map(str, held.values()))
            if prints and is_same[0]:
                self._follow(intake, match, digests, changes)
            return
        bodies = splitting.split(note.body)
        held = match.memories = held or self._twins(note, bodies)
        line.names = self._names_for(match, len(bodies), wanted - {note.name})
        contents = splitting.contents(note, bodies, line.names)
        line.outcome = Outcome.CREATED
        line.details = _adjustments(note, line.names, is_new=not held)
        if held:
            _keep_when(contents, held)
            if not note.when and 0 in held and self._had_when(note, prints, exported, held[0]):
                contents[0]["when"] = ""
            self._settle(match, contents, exported)
        if line.outcome == Outcome.CONFLICT:
            return
        if line.outcome == Outcome.UNCHANGED:
            # A memory that this source did not write is never its own to change or prune unasked.
            is_own = bool(prints or exported) and not line.versions
            revisions = {part: memory.revision if is_own else 0 for part, memory in held.items()}
        else:
            held = self._write(intake, match, contents, changes)
            revisions = {part: memory.revision for part, memory in held.items()}
        changes.old_prints += [
            each for each in prints if each.part in held or each.part >= len(bodies)
        ]
        for part, memory in held.items():
            mark = Fingerprint(source=intake.source, part=part, memory=memory, **digests._asdict())
            mark.revision = revisions[part]
            changes.new_prints.append(mark)
        if revisions.get(0):
            self._keep_origin(intake, note, held[0], changes)

    def _settle(self, match: _Match, contents: list[dict[str, str]], exported: Prints) -> None:
        """Decide whether a changed file updates its memories, or conflicts with them."""
        held = match.memories
        versions = Versions(_joined([each.content for each in held.values()]), _joined(contents))
        changed_here = not all(self._wrote(match.prints + exported, each) for each in held.values())
        if 0 in held and contents[0]["when"] != held[0].when:
            changed_here |= self._changed_when(match.prints, exported, held[0])
        self._choices.settle(match.line, versions, changed_here=changed_here)

    def _as_first_read(self, note: MemoryFile, prints: Prints) -> MemoryFile:
        """Leave `when` and `until` among the other frontmatter, if they are stored there as is.

        Releases before 0.3 stored them so. Reading them anew would make the file look changed.
        """
        memory = self._memories_of(prints).get(0) or self._by_name.get(note.name)
        origin = self._held.origins.get(memory.pk) if memory else None
        if note.when and origin and frontmatter.take_when(origin.extra)[0] == note.when:
            note = replace(note, when="", extra=note.extra_with_when)
        if note.until and origin and frontmatter.take_until(origin.extra)[0] == note.until:
            note = replace(note, until="", extra=frontmatter.with_until(note.extra, note.until))
        return note

    def _wrote(self, prints: Prints, memory: Memory) -> bool:
        """Say whether the memory is as the file last left it, apart from its `when`."""
        own = [each for each in prints if each.memory_id == memory.pk]
        return any((memory.pk, each.revision) in self._held.same_text for each in own)

    def _had_when(self, note: MemoryFile, prints: Prints, exported: Prints, memory: Memory) -> bool:
        """Say whether the file is known to have had phrases when it was last imported or exported.

        The memory may have got its phrases here, so only the file's own digest proves that.
        """
        whens = self._held.same_text
        if not prints:
            return bool(exported) and all(
                whens.get((each.memory_id, each.revision)) for each in exported
            )
        when = whens.get((memory.pk, prints[0].revision), "")
        body = memory_files.trimmed(memory.body)
        then = replace(note, type=memory.type, body=body, when=when, until=memory.until)
        return bool(when) and then.digests.body_digest == prints[0].body_digest

    def _changed_when(self, prints: Prints, exported: Prints, memory: Memory) -> bool:
        """Say whether the memory's `when` may have changed here since the file last had it."""
        whens = self._held.same_text
        former = {whens.get((each.memory_id, each.revision)) for each in exported}
        former.discard("")  # An export that has phrases was made after they were filled in.
        former.update(whens.get((each.memory_id, each.revision)) for each in prints[:1])
        return bool(former - {memory.when, None})

    def _names_for(self, match: _Match, part_count: int, wanted_by_others: set[str]) -> list[str]:
        """Return the name of each part's memory. One that exists keeps its own."""
        names: list[str] = []
        for part in range(part_count):
            if part in match.memories:
                names.append(match.memories[part].name)
            else:
                wish = splitting.part_name(names[0] if names else match.note.name, part)
                names.append(self._free_name(wish, wanted_by_others))
        return names

    def _write(
        self, intake: Intake, match: _Match, contents: list[dict[str, str]], changes: MemoryChanges
    ) -> dict[int, Memory]:
        """Prepare a revision for each part that needs one, and return the memories to be."""
        note, line = match.note, match.line
        manifest = intake.contents.manifest
        imported_parts = {each.part for each in match.prints}
        written = {}
        for part, content in enumerate(contents):
            current = match.memories.get(part)
            if current is None and part in imported_parts:  # It was deleted here, and stays so.
                continue
            if current and memory_files.as_read(current.content) == content:
                written[part] = current
                continue
            draft = cast(Draft, {"name": line.names[part], **content})
            draft["note"] = memory_files.note_for(note.path)
            if current is None or note.modified > current.changed_at:
                draft["at"] = note.modified
            prepared = writing.prepare(
                self._actor, self._agent, draft, self._held.redacted, current
            )
            changes.prepared.append(prepared)
            written[part] = memory = prepared.document
            if mark := (current and current.suspect) or memory.suspect:
                line.details.append(f"marked suspect: {mark}")
            # Importing again leaves what a person has pinned or unpinned since.
            if manifest and not current:
                memory.pinned = note.path in manifest.pinned
                memory.from_owner &= note.path not in manifest.not_from_owner
        for part, memory in match.memories.items():
            if part >= len(contents) and memory.guarded_commands:
                line.details.append(f"{memory} stays though the file is shorter: it has Stop first")
            elif part >= len(contents):
                changes.deletions.append((memory, "Its file became shorter"))
                line.details.append(f"{memory} moved to Recently deleted, as the file is shorter")
        return written

    def _follow(
        self, intake: Intake, match: _Match, digests: Digests, changes: MemoryChanges
    ) -> None:
        """Record where an unchanged file has moved to, and what its other frontmatter says now."""
        note, prints = match.note, match.prints
        if (prints[0].source_id, prints[0].path_digest) != (intake.source.pk, digests.path_digest):
            changes.old_prints += prints
            for each in prints:
                place = {"source": intake.source, "part": each.part, "memory_id": each.memory_id}
                changes.new_prints.append(
                    Fingerprint(**place, revision=each.revision, **digests._asdict())
                )
        origin = self._held.origins.get(prints[0].memory_id)
        memory = self._held.memories.get(prints[0].memory_id)
        if not (memory and origin and prints[0].revision) or origin.is_redacted:
            return
        if (origin.path, origin.title, origin.extra) != (note.path, note.title, note.extra):
            self._keep_origin(intake, note, memory, changes)

    def _keep_origin(
        self, intake: Intake, note: MemoryFile, memory: Memory, changes: MemoryChanges
    ) -> None:
        manifest = intake.contents.manifest
        listed = manifest.aliases.get(note.path, []) if manifest else []
        aliases = [
            self._held.redacted.masked_name(text.one_line(each))
            for each in (*note.aliases, *listed)
        ]
        origin = Origin(memory=memory, path=note.path, title=note.title, extra=note.extra)
        changes.origins.append((origin, [note.stem, note.title, *aliases]))

    def _as_exported(self, intake: Intake, note: MemoryFile) -> Prints:
        """Make fingerprints for an exported file, from the revisions whose time it states."""
        if not intake.contents.manifest:
            return []
        prints = []
        for revision in self._exported.get((self._agent.pk, note.name, note.modified), []):
            then = replace(
                note,
                type=revision.type,
                description=text.one_line(revision.full_description or revision.description),
                when=revision.when,
                until=revision.until,
                body=memory_files.trimmed(revision.body),
            )
            place = {"part": 0, "memory_id": revision.id, "revision": revision.revision}
            prints.append(Fingerprint(**place, **then.digests._asdict()))
        return prints

    def _masked(self, note: MemoryFile) -> MemoryFile:
        redacted = self._held.redacted
        if not redacted.strings:
            return note
        names = {
            key: redacted.masked_name(getattr(note, key))
            for key in ("path", "name", "description", "title")
        }
        masked: dict[str, Any] = names | {
            key: redacted.masked(getattr(note, key)) for key in ("body", "when", "extra")
        }
        if all(getattr(note, key) == value for key, value in masked.items()):
            return note
        masked |= {"name": names["name"].lower(), "adjustments": [*note.adjustments, MASKED]}
        return replace(note, **masked)

    def _twins(self, note: MemoryFile, bodies: list[str]) -> dict[int, Memory]:
        """Return the memories that already say exactly what this file says, apart from `when`."""
        names = [splitting.part_name(note.name, part) for part in range(len(bodies))]
        twins = [self._by_name[name] for name in names if name in self._by_name]
        here = [memory_files.as_read(each.content) | {"when": ""} for each in twins]
        if twins and here == splitting.contents(replace(note, when=""), bodies, names):
            return dict(enumerate(twins))
        return {}

    def _free_name(self, wish: str, wanted_by_others: set[str]) -> str:
        name = wish
        options = text.numbered(wish)
        while name in self._taken or name in wanted_by_others:
            name = next(options)
        self._taken.add(name)
        return name


def _as_imported(notes: list[MemoryFile], matched: dict[MemoryFile, Prints]) -> list[MemoryFile]:
    """Keep the notes in an index whole, or apart, as they were first imported."""
    result = []
    for note in notes:
        is_apart = note.prefers_sections or any(section in matched for section in note.sections)
        if is_apart and note not in matched:
            result += note.sections
        else:
            result.append(note)
    return result


def _is_same(note: MemoryFile, mark: Fingerprint) -> bool:
    """Say whether a file is unchanged. A made-up description is not the file's, and may differ."""
    if mark.content_digest == note.digests.content_digest:
        return True
    return not note.states_description and mark.body_digest == note.digests.body_digest


def _keep_when(contents: list[dict[str, str]], memories: dict[int, Memory]) -> None:
    """Give each part without `when` that of its memory, which may have been filled in here."""
    for part, content in enumerate(contents):
        if part in memories and not content["when"]:
            content["when"] = memories[part].when


def _joined(parts: list[dict[str, str]]) -> dict[str, str]:
    return parts[0] | {"body": "\n\n".join(part["body"] for part in parts)}


def _adjustments(note: MemoryFile, names: list[str], *, is_new: bool) -> list[str]:
    adjustments = list(note.adjustments)
    if is_new and names[0] != note.name:
        adjustments.append(f"the name {note.name} was taken")
    if len(note.description) > limits.DESCRIPTION_CHARS:
        adjustments.append("description shortened; the full text is kept")
    if len(names) > 1:
        adjustments.append(f"body split into {len(names)} linked parts")
    return adjustments
