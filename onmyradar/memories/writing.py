"""Creating and changing memories."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy as shallow_copy
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, NotRequired, Self, TypedDict, Unpack, cast

from django.db import transaction

from onmyradar.agents import access, documents, redactions, sessions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import credentials, editing, limits, text
from onmyradar.core.actors import Actor, Writer
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import HoldsCredential, Invalid, LimitReached, NameTaken, Stale
from onmyradar.core.revisions import Base, restoration_note, save_changed, save_new, stamp
from onmyradar.memories import links, mentions, reading, recalls, suspicion
from onmyradar.memories.models import MEMORY_NAME, Link, Memory, MemoryType
from onmyradar.search import index


class Draft(TypedDict):
    name: str
    type: str
    description: str
    body: str
    full_description: NotRequired[str]
    note: NotRequired[str]
    at: NotRequired[datetime | None]
    original: NotRequired[Memory]  # For a copy, which keeps its writer, group and mark.


class Prepared(NamedTuple):
    """A revision that has passed the guards, with what is derived from its text. It is not stored yet."""

    memory: Memory
    link_keys: set[str]
    paths: list[str]

    @classmethod
    def of(cls, memory: Memory) -> Self:
        return cls(memory, links.keys_in(memory.body), mentions.named_in(memory.content))


def create(actor: Actor, agent: Agent, **draft: Unpack[Draft]) -> Memory:
    return create_all(actor, agent, [draft])[0]


@transaction.atomic
def create_all(actor: Actor, agent: Agent, drafts: Sequence[Draft]) -> list[Memory]:
    access.lock(actor, agent, Right.EDIT_MEMORY)
    redacted = redactions.of(agent)
    prepared = [prepare(actor, agent, draft, redacted) for draft in drafts]
    _store_new(actor, agent, prepared)
    return [each.memory for each in prepared]


def prepare(
    actor: Actor, agent: Agent, draft: Draft, redacted: Redacted, current: Memory | None = None
) -> Prepared:
    """Make a memory's first revision, or the one after `current`. This is the slow part, and needs no lock."""
    if current is None:
        return Prepared.of(_first_revision(actor, agent, draft, redacted))
    memory = shallow_copy(current)
    memory.agent = agent
    content = _content_of(draft)
    writer = _attribute(actor, memory, content)
    note = draft.get("note", "")
    stamp(
        memory,
        writer,
        content,
        owner_id=agent.owner_id,
        redacted=redacted,
        note=note,
        at=draft.get("at"),
    )
    return Prepared.of(memory)


@transaction.atomic
def store(actor: Actor, agent: Agent, prepared: Sequence[Prepared]) -> None:
    """Store what `prepare` made. A memory that has changed since then is refused as stale."""
    actor.require_person("import files")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    changed = [each for each in prepared if each.memory.pk]
    stored = Memory.objects.defer("body").in_bulk([each.memory.pk for each in changed])
    for memory, _, _ in changed:
        now = stored.get(memory.pk)
        if now is None or (now.agent_id, now.deleted_at, now.revision) != (
            agent.pk,
            None,
            memory.revision - 1,
        ):
            raise Stale(now or memory, memory.revision - 1)
        # These change without a revision.
        memory.pinned = now.pinned
        memory.missing_file = now.missing_file
        memory.from_owner |= now.from_owner
    _store_new(actor, agent, [each for each in prepared if not each.memory.pk])
    save_changed([each.memory for each in changed])
    _rederive_all(changed)


def _store_new(actor: Actor, agent: Agent, prepared: list[Prepared]) -> None:
    memories = [each.memory for each in prepared]
    if not memories:
        return
    require_free_names(agent, [memory.name for memory in memories])
    require_room(agent, len(memories))
    for memory in memories:
        memory.agent = agent  # An import prepares memories before their agent exists.
    save_new(memories)
    for memory in memories:
        sessions.record_change(actor, memory, "create")
    links.record({each.memory: each.link_keys for each in prepared})
    mentions.record({each.memory: each.paths for each in prepared}, are_new=True)
    index.add(memories)


@transaction.atomic
def update(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    base: Base,
    type: str | None = None,
    description: str | None = None,
    full_description: str | None = None,
    body: str | None = None,
    note: str = "",
    at: datetime | None = None,
) -> Memory:
    """Changes the fields that are given. `base` is the revision that the writer read."""
    memory = _locked(actor, agent, name)
    if (
        full_description is None
        and description is not None
        and description.strip() != memory.description
    ):
        full_description = ""
    given = {
        "type": type,
        "description": description,
        "full_description": full_description,
        "body": body,
    }
    changes = {field: value for field, value in given.items() if value is not None}
    _save(actor, memory, changes, action="update", base=base, note=note, at=at)
    return memory


@transaction.atomic
def edit(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    old: str,
    new: str,
    note: str = "",
    **other_fields: str,
) -> Memory:
    """Replaces one passage of whatever the body is by now, so it needs no revision."""
    memory = _locked(actor, agent, name)
    changes = other_fields | {"body": editing.replaced(memory.body, old, new)}
    if changes.get("description", memory.description).strip() != memory.description:
        changes["full_description"] = ""
    _save(actor, memory, changes, action="edit", note=note)
    return memory


@transaction.atomic
def append(actor: Actor, agent: Agent, *, name: str, body: str, note: str = "") -> Memory:
    memory = _locked(actor, agent, name)
    body = documents.with_addition(actor, memory.body, body, subject=memory.name)
    _save(actor, memory, {"body": body}, action="append", note=note)
    return memory


@transaction.atomic
def append_or_start(
    actor: Actor, agent: Agent, *, name: str, description: str, body: str
) -> Memory:
    access.lock(actor, agent, Right.EDIT_MEMORY)
    if reading.of(agent).filter(name=name).exists():
        return append(actor, agent, name=name, body=body)
    first = documents.with_addition(actor, "", body, subject=name)
    return create(
        actor, agent, name=name, type=MemoryType.PROJECT, description=description, body=first
    )


@transaction.atomic
def restore_revision(actor: Actor, agent: Agent, *, name: str, number: int, base: Base) -> Memory:
    actor.require_person("restore a revision")
    return bring_back(
        actor, agent, name=name, number=number, base=base, note=restoration_note(number)
    )


@transaction.atomic
def bring_back(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    number: int,
    base: Base,
    note: str,
    content: Mapping[str, str] | None = None,
) -> Memory:
    """Writes a revision's text anew, or `content` in its place, with the writer, group and mark that belong to it."""
    actor.require_person("restore a revision")
    memory = _locked(actor, agent, name)
    old = memory.at(number)
    content = dict(content or old.content)
    if memory.suspect:
        memory.suspect = suspicion.reason_in(content)
    elif old.revisions.exclude(writer=Writer.OWNER).exists():
        memory.suspect = suspicion.reason_in(content, memory.content)
    memory.from_owner = old.from_owner
    documents.write(actor.carrying(old.words), memory, content, base=base, note=note)
    return memory


@transaction.atomic
def set_pinned(actor: Actor, agent: Agent, *, names: Collection[str], pinned: bool) -> None:
    actor.require_person("pin or unpin a memory")
    chosen = locked_selection(actor, agent, names)
    Memory.objects.filter(pk__in=[memory.pk for memory in chosen]).update(pinned=pinned)
    if not pinned:  # Every load has given them until now, uncounted.
        recalls.note_given([memory for memory in chosen if memory.pinned], times=0)


def may_adopt(memory: Memory) -> bool:
    return not (memory.from_owner or memory.suspect or memory.deleted_at)


@transaction.atomic
def adopt(actor: Actor, agent: Agent, *, name: str, base: Base) -> None:
    """The memory joins the owner's group in the load. Its writer stays. `base` is what the owner read."""
    access.lock(actor, agent, Right.CURATE)
    memory = reading.get(actor, agent, name)
    memory.require_unchanged(base)
    if memory.suspect:
        raise Invalid(f"{memory.name} is marked suspect. Clear the mark before you adopt it.")
    Memory.history.filter(id=memory.pk, revision=memory.revision).update(
        from_owner=True
    )  # So that a revert keeps it.
    Memory.objects.filter(pk=memory.pk).update(from_owner=True)


@transaction.atomic
def clear_suspect(
    actor: Actor, agent: Agent, *, name: str, revision: int, identity: str = ""
) -> None:
    """`revision` and `identity` are those that the owner read."""
    access.lock(actor, agent, Right.CURATE)
    memory = reading.get(actor, agent, name)
    if memory.revision != revision or identity not in ("", memory.identity):
        raise Invalid(
            f"{memory.name} has changed since you read it. Read r{memory.revision}, then clear the mark."
        )
    Memory.objects.filter(pk=memory.pk).update(suspect="")


@transaction.atomic
def retype(actor: Actor, agent: Agent, *, names: Collection[str], type: str) -> None:
    for memory in locked_selection(actor, agent, names):
        _save(actor, memory, {"type": type}, action="update")


@transaction.atomic
def copy(actor: Actor, agent: Agent, *, names: Collection[str], to: Agent) -> list[str]:
    """Copies memories to another agent. Returns the names that were left because `to` has them already."""
    access.lock(actor, to, Right.EDIT_MEMORY)
    taken = set(reading.of(to).values_list("name", flat=True))
    access.require(actor, agent, Right.READ_MEMORY)
    originals = _selection(agent, names)
    new = [original for original in originals if original.name not in taken]
    if not actor.keeps_credentials and (held := holding_credentials(new)):
        raise HoldsCredential(
            f"Nothing was copied, because there is a credential in {', '.join(held)}."
        )
    note = "Copied from another agent"
    drafts = [
        cast(Draft, {"name": old.name, "note": note, "original": old, **old.content}) for old in new
    ]
    copies = zip(create_all(actor, to, drafts), new, strict=True)
    links.add_aliases({made: old.aliases.values_list("key", flat=True) for made, old in copies})
    return [original.name for original in originals if original.name in taken]


def carry_mark(memory: Memory, reason: str) -> None:
    """For suspect text that the owner moves but did not write, and that would otherwise pass as theirs."""
    if reason:
        Memory.objects.filter(pk=memory.pk, suspect="").update(suspect=reason)


def reattribute(memory: Memory) -> None:
    """Work out the writers, group and mark anew for a memory that has moved to another owner."""
    revisions = list(memory.history.defer("body"))
    for record in revisions:
        words = Actor(record.words_author_id or record.author_id, record.words_kind)
        record.writer = words.writer_for(memory.agent.owner_id)
        record.from_owner = _is_owners(words, memory.agent)
    Memory.history.bulk_update(revisions, ["writer", "from_owner"])
    Memory.objects.filter(pk=memory.pk).update(
        writer=revisions[0].writer,
        from_owner=revisions[0].from_owner,
        suspect=memory.suspect or _mark(memory.words, memory, memory.content, {}),
    )


def rederive(memory: Memory) -> None:
    _rederive_all([Prepared.of(memory)])


def _rederive_all(prepared: list[Prepared]) -> None:
    """Bring their links, mentions and search entries up to their text."""
    memories = [each.memory for each in prepared]
    Link.objects.filter(memory__in=memories).delete()
    links.record({each.memory: each.link_keys for each in prepared})
    mentions.record({each.memory: each.paths for each in prepared})
    index.replace_all([memory for memory in memories if not memory.deleted_at])


def require_free_names(agent: Agent, names: list[str]) -> None:
    if taken := Memory.objects.live_among(agent, names):
        raise NameTaken(
            f"A memory named {min(taken)} already exists. Change that one, or choose another name."
        )


def require_room(agent: Agent, more: int = 1) -> None:
    require_room_among(Memory.objects.count_live(agent), more)


def require_room_among(held: int, more: int) -> None:
    if more and held + more > limits.MEMORIES_PER_AGENT:
        raise LimitReached(
            f"This agent has {held:,} memories, and {more:,} more would pass the limit of "
            f"{limits.MEMORIES_PER_AGENT:,}. Consolidate or forget some first."
        )


def locked_selection(actor: Actor, agent: Agent, names: Collection[str]) -> list[Memory]:
    access.lock(actor, agent, Right.EDIT_MEMORY)
    return _selection(agent, names)


def _selection(agent: Agent, names: Collection[str]) -> list[Memory]:
    if not names:
        raise Invalid("No memory is selected. Tick at least one.")
    live = reading.of(agent)
    found = {
        memory.name: memory
        for memory in live.filter(name__in=[text.one_line(name) for name in names])
    }
    for memory in found.values():
        memory.agent = agent  # Spares a query for each.
    return [found.get(name) or reading.named(live, name) for name in dict.fromkeys(names)]


def _locked(actor: Actor, agent: Agent, name: str) -> Memory:
    return locked_selection(actor, agent, [name])[0]


def holding_credentials(memories: list[Memory]) -> list[str]:
    return [
        memory.name for memory in memories if any(map(credentials.find, memory.content.values()))
    ]


def _content_of(draft: Draft) -> dict[str, str]:
    return Memory.cleaned({field: str(draft.get(field, "")) for field in Memory.content_fields})


def _first_revision(actor: Actor, agent: Agent, draft: Draft, redacted: Redacted) -> Memory:
    memory = Memory(agent=agent, name=text.clean_name(draft["name"], MEMORY_NAME))
    content = _content_of(draft)
    original = draft.get("original")
    if original and original.agent.owner_id == agent.owner_id:
        actor = actor.carrying(original.words)
    elif original:  # To another owner, the same person is another kind of writer.
        actor = actor.carrying(replace(original.words, written_as=""))
    stamp(
        memory,
        actor,
        content,
        owner_id=agent.owner_id,
        redacted=redacted,
        note=draft.get("note", ""),
        at=draft.get("at"),
    )
    memory.created_at = memory.changed_at
    if original and original.agent.owner_id == agent.owner_id:
        memory.from_owner = original.from_owner
        memory.suspect = original.suspect
    else:
        memory.from_owner = _is_owners(memory.words, agent)
        memory.suspect = (original.suspect if original else "") or _mark(
            memory.words, memory, memory.content, {}
        )
    return memory


def _is_owners(actor: Actor, agent: Agent) -> bool:
    return actor.writer_for(agent.owner_id) in (Writer.OWNER, Writer.IMPORTED)


def _mark(actor: Actor, memory: Memory, content: dict[str, str], before: dict[str, str]) -> str:
    """The suspect mark after a write. Only the owner's own edit can lift it, by taking out what caused it."""
    if actor.writer_for(memory.agent.owner_id) == Writer.OWNER:
        return memory.suspect and suspicion.reason_in(content)
    return memory.suspect or suspicion.reason_in(content, before)


def _save(
    actor: Actor,
    memory: Memory,
    changes: dict[str, str],
    *,
    action: str,
    base: Base = None,
    note: str = "",
    at: datetime | None = None,
) -> None:
    changes = Memory.cleaned(changes)
    documents.write(
        _attribute(actor, memory, changes),
        memory,
        changes,
        action=action,
        base=base,
        note=note,
        at=at,
    )


def _attribute(actor: Actor, memory: Memory, changes: dict[str, str]) -> Actor:
    """Sets the memory's group and mark for these changes, and returns who writes them."""
    if (
        memory.content | changes | {"type": memory.type} == memory.content
    ):  # At most the type changes.
        return actor.carrying(memory.words)
    memory.from_owner |= _is_owners(actor, memory.agent)
    memory.suspect = _mark(actor, memory, memory.content | changes, memory.content)
    return actor
