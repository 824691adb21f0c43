"""Creates memories, and gives them new revisions."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy as shallow_copy
from datetime import datetime
from typing import NotRequired, TypedDict, Unpack

from django.db import transaction

from onmyradar.agents import access, documents, proposals, redactions
from onmyradar.agents.access import Right
from onmyradar.agents.documents import Prepared
from onmyradar.agents.models import Agent
from onmyradar.core import editing, text
from onmyradar.core.actors import Actor, ActorKind, Writer
from onmyradar.core.redacted import Redacted
from onmyradar.core.refusals import Forbidden, Stale
from onmyradar.core.revisions import Base, clean_note, restoration_note
from onmyradar.memories import attribution, capacity, expiry, locking, reading, suspicion
from onmyradar.memories.models import MARK_FIELDS, MEMORY_NAME, Memory, MemoryType


class Draft(TypedDict):
    name: str
    type: str
    description: str
    body: str
    full_description: NotRequired[str]
    when: NotRequired[str]
    until: NotRequired[str]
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
    for draft, each in zip(drafts, prepared, strict=True):
        if "original" not in draft:
            _require_new_day(actor, each.document.until)
    _require_names_and_room(agent, _unless_forgotten_by(actor, agent, prepared))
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
        memory.suspect = ""  # `store` adds the mark that the memory has by then.
    if original := draft.get("original"):
        writer = attribution.attribute_copy(actor, memory, original)
    else:
        writer = attribution.attribute(actor, memory, content)
    note = clean_note(draft.get("note", ""))
    keeps_date = memory.keeps_date(content)
    prepared = documents.prepare(writer, memory, content, redacted, note=note)
    if not keeps_date:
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
        if memory.suspect and now.guarded_commands:  # The mark would switch off a new Stop first.
            raise Stale(now, now.revision)
        # These change without a revision.
        memory.suspect = now.suspect or memory.suspect
        memory.pinned = now.pinned
        memory.guarded_commands = now.guarded_commands
        for field in MARK_FIELDS:
            setattr(memory, field, getattr(now, field))
        memory.from_owner |= now.from_owner
    for each in prepared:
        each.document.agent = agent  # The agent may not have existed until now.
    _require_names_and_room(agent, prepared)
    documents.store(actor, prepared, action="update")


def _unless_forgotten_by(actor: Actor, agent: Agent, new: list[Prepared]) -> list[Prepared]:
    """Leave out the new memories whose name the actor has proposed to forget.

    Those continue that proposal. A name that the actor has proposed a text for is refused.
    """
    own = proposals.own(actor, agent, Memory.noun, [each.document.name for each in new])
    for each in new:
        each.document.proposal = own.get(each.document.name)
        if each.document.proposal and not each.document.proposal.forgets:
            raise capacity.name_taken(each.document.name)
    return [each for each in new if not each.document.proposal]


def _require_names_and_room(agent: Agent, prepared: Sequence[Prepared]) -> None:
    if names := [each.document.name for each in prepared if each.is_new]:
        capacity.require_free_names(agent, names)
        capacity.require_room(agent, len(names))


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
    when: str | None = None,
    until: str | None = None,
    body: str | None = None,
    note: str = "",
) -> Memory:
    """Change the fields that are given. `base` is the revision that the writer read."""
    memory = locking.locked_memory(actor, agent, name)
    given = {
        "type": type,
        "description": description,
        "full_description": full_description,
        "when": when,
        "until": until,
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
    memory = locking.locked_memory(actor, agent, name)
    changes = other_fields | {"body": editing.replaced(memory.body, old, new)}
    _save(actor, memory, changes, action="edit", note=note)
    return memory


@transaction.atomic
def append(
    actor: Actor, agent: Agent, *, name: str, body: str, note: str = "", **other_fields: str
) -> Memory:
    """Add a dated paragraph to the end of the memory."""
    memory = locking.locked_memory(actor, agent, name)
    body = documents.with_addition(actor, memory.body, body, subject=memory.name)
    _save(actor, memory, other_fields | {"body": body}, action="append", note=note)
    return memory


@transaction.atomic
def append_or_start(
    actor: Actor, agent: Agent, *, name: str, description: str, body: str
) -> Memory:
    """Add a dated paragraph to the memory, creating it as a project memory if needed."""
    access.lock(actor, agent, Right.EDIT_MEMORY)
    if reading.seen_with_names(actor, agent, [name]):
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
    memory = locking.locked_memory(actor, agent, name)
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
def retype(actor: Actor, agent: Agent, *, names: Collection[str], type: str) -> None:
    """Change the type of the named memories."""
    for memory in locking.locked_selection(actor, agent, names):
        _save(actor, memory, {"type": type}, action="update")


def _require_new_day(actor: Actor, until: str) -> None:
    """Refuse a past `until`, unless a person is approving a proposal that has waited so long."""
    if not actor.words_of:
        expiry.require_not_passed(until)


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
    if changes.get("description", memory.description) != memory.description:
        # The long form that an import kept would go on saying what the old description said.
        changes.setdefault("full_description", "")
    if changes.get("until", memory.until) != memory.until:
        _require_new_day(actor, changes["until"])
        if memory.guarded_commands and actor.kind != ActorKind.PERSON:
            raise Forbidden(
                f"{memory.name} has Stop first, so only a person can change `until`. Ask them to."
            )
    writer = attribution.attribute(actor, memory, changes)
    documents.write(writer, memory, changes, action=action, base=base, note=note)
