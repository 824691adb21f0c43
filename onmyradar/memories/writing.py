"""Creates and changes memories.

A memory's "group" is `from_owner`, which puts it earlier in a load. Its "mark" is `suspect`, the
reason why its text may be trying to steer a model.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import copy as shallow_copy
from dataclasses import replace
from datetime import datetime
from typing import NotRequired, TypedDict, Unpack, cast

from django.db import transaction

from onmyradar.agents import access, documents, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.documents import Prepared
from onmyradar.agents.models import Agent
from onmyradar.core import credentials, editing, limits, text
from onmyradar.core.actors import Actor, Writer
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import HoldsCredential, Invalid, LimitReached, NameTaken, Stale
from onmyradar.core.revisions import Base, clean_note, restoration_note
from onmyradar.memories import links, reading, recalls, suspicion
from onmyradar.memories.models import MEMORY_NAME, Memory, MemoryType


class Draft(TypedDict):
    name: str
    type: str
    description: str
    body: str
    full_description: NotRequired[str]
    note: NotRequired[str]
    at: NotRequired[datetime | None]
    # A copy keeps the writer, group and mark of this original.
    original: NotRequired[Memory]


def create(actor: Actor, agent: Agent, **draft: Unpack[Draft]) -> Memory:
    return create_all(actor, agent, [draft])[0]


@transaction.atomic
def create_all(actor: Actor, agent: Agent, drafts: Sequence[Draft]) -> list[Memory]:
    access.lock(actor, agent, Right.EDIT_MEMORY)
    redacted = redactions.banned_in(agent)
    prepared = [prepare(actor, agent, draft, redacted) for draft in drafts]
    _require_names_and_room(agent, prepared)
    documents.store(actor, prepared, action="create")
    return [each.document for each in prepared]


def prepare(
    actor: Actor, agent: Agent, draft: Draft, redacted: Redacted, current: Memory | None = None
) -> Prepared:
    """Build a memory's first revision, or the one after `current`, without storing it.

    This needs no lock.
    """
    content = Memory.cleaned({field: str(draft.get(field, "")) for field in Memory.content_fields})
    if current is None:
        memory = Memory(agent=agent, name=text.clean_name(draft["name"], MEMORY_NAME))
    else:
        memory = shallow_copy(current)
        memory.agent = agent
    if original := draft.get("original"):
        writer = _attribute_copy(actor, memory, original)
    else:
        writer = _attribute(actor, memory, content)
    note = clean_note(draft.get("note", ""))
    prepared = documents.prepare(writer, memory, content, redacted, note=note)
    memory.changed_at = draft.get("at") or memory.changed_at
    if current is None:
        memory.created_at = memory.changed_at
    return prepared


@transaction.atomic
def store(actor: Actor, agent: Agent, prepared: Sequence[Prepared]) -> None:
    """Store what an import prepared before taking the lock. Refuse if a memory has changed."""
    actor.require_person("import files")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    changed = [each.document for each in prepared if not each.is_new]
    stored = reading.memories_in(agent).defer("body").in_bulk([memory.pk for memory in changed])
    for memory in changed:
        now = stored.get(memory.pk)
        if now is None or now.revision != memory.revision - 1:
            raise Stale(now or memory, memory.revision - 1)
        # These change without a revision.
        memory.pinned = now.pinned
        memory.missing_file = now.missing_file
        memory.from_owner |= now.from_owner
    for each in prepared:
        each.document.agent = agent  # The agent may not have existed until now.
    _require_names_and_room(agent, prepared)
    documents.store(actor, prepared, action="update")


def _require_names_and_room(agent: Agent, prepared: Sequence[Prepared]) -> None:
    if names := [each.document.name for each in prepared if each.is_new]:
        require_free_names(agent, names)
        require_room(agent, len(names))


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
) -> Memory:
    """Change the fields that are given. `base` is the revision that the writer read."""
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
    _save(actor, memory, changes, action="update", base=base, note=note)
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
    """Replace the passage `old` with `new` in the memory's current body.

    It works on whatever the body is by now, so it needs no base revision.
    """
    memory = _locked(actor, agent, name)
    changes = other_fields | {"body": editing.replaced(memory.body, old, new)}
    if changes.get("description", memory.description).strip() != memory.description:
        changes["full_description"] = ""
    _save(actor, memory, changes, action="edit", note=note)
    return memory


@transaction.atomic
def append(actor: Actor, agent: Agent, *, name: str, body: str, note: str = "") -> Memory:
    """Add a dated paragraph to the end of the memory."""
    memory = _locked(actor, agent, name)
    body = documents.with_addition(actor, memory.body, body, subject=memory.name)
    _save(actor, memory, {"body": body}, action="append", note=note)
    return memory


@transaction.atomic
def append_or_start(
    actor: Actor, agent: Agent, *, name: str, description: str, body: str
) -> Memory:
    """Add a dated paragraph to the memory, creating it as a project memory if needed."""
    access.lock(actor, agent, Right.EDIT_MEMORY)
    if reading.memories_in(agent).filter(name=name).exists():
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
    """Save an old revision's text, or `content` in its place, as a new revision.

    The memory gets that revision's writer and group back, and its suspect mark is judged anew.
    """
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
    """Say whether the memory can be adopted: it is live, not suspect, and not the owner's."""
    return not (memory.from_owner or memory.suspect or memory.deleted_at)


@transaction.atomic
def adopt(actor: Actor, agent: Agent, *, name: str, base: Base) -> None:
    """Make the memory load among the owner's own, without changing its writer.

    `base` is the version that the owner read.
    """
    access.lock(actor, agent, Right.CURATE)
    memory = reading.get(actor, agent, name)
    memory.require_unchanged(base)
    if memory.suspect:
        raise Invalid(f"{memory.name} is marked suspect. Clear the mark before you adopt it.")
    # The history row changes too, so that restoring this revision keeps the adoption.
    Memory.history.filter(id=memory.pk, revision=memory.revision).update(from_owner=True)
    Memory.objects.filter(pk=memory.pk).update(from_owner=True)


@transaction.atomic
def clear_suspect(
    actor: Actor, agent: Agent, *, name: str, revision: int, identity: str = ""
) -> None:
    """Clear the suspect mark, if `revision` and `identity` show that the owner read this text."""
    access.lock(actor, agent, Right.CURATE)
    memory = reading.get(actor, agent, name)
    if memory.revision != revision or identity not in ("", memory.identity):
        raise Invalid(
            f"{memory.name} has changed since you read it. "
            f"Read r{memory.revision}, then clear the mark."
        )
    Memory.objects.filter(pk=memory.pk).update(suspect="")


@transaction.atomic
def retype(actor: Actor, agent: Agent, *, names: Collection[str], type: str) -> None:
    """Change the type of the named memories."""
    for memory in locked_selection(actor, agent, names):
        _save(actor, memory, {"type": type}, action="update")


@transaction.atomic
def copy(actor: Actor, agent: Agent, *, names: Collection[str], to: Agent) -> list[str]:
    """Copy memories to another agent, and return the names skipped as already there."""
    access.lock(actor, to, Right.EDIT_MEMORY)
    taken = set(reading.memories_in(to).values_list("name", flat=True))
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
    """Mark the memory as suspect for `reason`, unless that is blank or it has a mark.

    Use it for text that the owner moves but did not write, which would otherwise pass as theirs.
    """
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


def require_free_names(agent: Agent, names: list[str]) -> None:
    """Refuse if one of the agent's live memories has any of these names."""
    if taken := reading.memories_in(agent).filter(name__in=names).values_list("name", flat=True):
        raise NameTaken(
            f"A memory named {min(taken)} already exists. Change that one, or choose another name."
        )


def require_room(agent: Agent, more: int = 1) -> None:
    """Refuse if `more` new memories would take the agent past its limit."""
    require_room_among(reading.memories_in(agent).count(), more)


def require_room_among(held: int, more: int) -> None:
    """Refuse if `more` new memories, beside the `held` ones, would pass an agent's limit."""
    if more and held + more > limits.MEMORIES_PER_AGENT:
        raise LimitReached(
            f"This agent has {held:,} memories, and {more:,} more would pass the limit of "
            f"{limits.MEMORIES_PER_AGENT:,}. Consolidate or forget some first."
        )


def locked_selection(actor: Actor, agent: Agent, names: Collection[str]) -> list[Memory]:
    """Lock the agent for a write, and return the named memories. Refuse an unknown name."""
    access.lock(actor, agent, Right.EDIT_MEMORY)
    return _selection(agent, names)


def _selection(agent: Agent, names: Collection[str]) -> list[Memory]:
    if not names:
        raise Invalid("No memory is selected. Tick at least one.")
    live = reading.memories_in(agent)
    clean_names = [text.one_line(name) for name in names]
    found = {memory.name: memory for memory in live.filter(name__in=clean_names)}
    for memory in found.values():
        memory.agent = agent  # This saves a query for each memory.
    return [found.get(name) or reading.named(live, name) for name in dict.fromkeys(names)]


def _locked(actor: Actor, agent: Agent, name: str) -> Memory:
    return locked_selection(actor, agent, [name])[0]


def holding_credentials(memories: list[Memory]) -> list[str]:
    """Return the names of the memories that hold a credential."""
    return [
        memory.name for memory in memories if any(map(credentials.find, memory.content.values()))
    ]


def _attribute_copy(actor: Actor, copy: Memory, original: Memory) -> Actor:
    """Set a copy's group and mark, and return an actor that credits the original's writer."""
    words = original.words
    copy.suspect = original.suspect
    if original.agent.owner_id == copy.agent.owner_id:
        copy.from_owner = original.from_owner
        return actor.carrying(words)
    # To another owner, the same person is another kind of writer.
    words = replace(words, written_as="")
    copy.from_owner = _is_owners(words, copy.agent)
    copy.suspect = original.suspect or _mark(words, copy, original.content, {})
    return actor.carrying(words)


def _is_owners(actor: Actor, agent: Agent) -> bool:
    """Say whether what the actor writes counts as the owner's: typed or imported by them."""
    return actor.writer_for(agent.owner_id) in (Writer.OWNER, Writer.IMPORTED)


def _mark(actor: Actor, memory: Memory, content: dict[str, str], before: dict[str, str]) -> str:
    """Return the suspect mark that the memory has after this write, or "".

    Only the owner's own edit can lift a mark, by taking out what caused it.
    """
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
) -> None:
    changes = Memory.cleaned(changes)
    writer = _attribute(actor, memory, changes)
    documents.write(writer, memory, changes, action=action, base=base, note=note)


def _attribute(actor: Actor, memory: Memory, changes: dict[str, str]) -> Actor:
    """Set the memory's group and mark for these changes, and return the actor to write as."""
    content = memory.content | changes
    is_only_retyped = content | {"type": memory.type} == memory.content
    if is_only_retyped:
        return actor.carrying(memory.words)
    memory.from_owner |= _is_owners(actor, memory.agent)
    memory.suspect = _mark(actor, memory, content, memory.content)
    return actor
