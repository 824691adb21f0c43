"""Creating and changing memories."""

import re
from collections.abc import Callable, Collection
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from onmyradar.agents import access, sessions
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor, Writer
from onmyradar.core.refusals import Invalid, LimitReached, NameTaken, quoted
from onmyradar.core.revisions import restoration_note, save_revision
from onmyradar.memories import links, reading
from onmyradar.memories.models import MEMORY_NAME, Memory, MemoryType

_STARTS_A_BLOCK = re.compile(r"[-*+] |\d+[.)] |[#>|\s]|```|~~~")


@transaction.atomic
def create(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    type: str,
    description: str,
    body: str,
    full_description: str = "",
    note: str = "",
    at: datetime | None = None,
) -> Memory:
    access.lock(actor, agent, Right.EDIT_MEMORY)
    at = at or timezone.now()
    memory = Memory(agent=agent, name=text.clean_name(name, MEMORY_NAME), created_at=at)
    require_free_name(agent, memory.name)
    require_room(agent)
    content = {"type": type, "description": description, "full_description": full_description, "body": body}
    _save(actor, memory, content, action="create", note=note, at=at)
    return memory


@transaction.atomic
def update(
    actor: Actor,
    agent: Agent,
    *,
    name: str,
    base: int | None,
    type: str | None = None,
    description: str | None = None,
    full_description: str | None = None,
    body: str | None = None,
    note: str = "",
    at: datetime | None = None,
) -> Memory:
    """Changes the fields that are given. `base` is the revision that the writer read."""
    memory = _locked(actor, agent, name)
    if full_description is None and description is not None and description.strip() != memory.description:
        full_description = ""
    given = {"type": type, "description": description, "full_description": full_description, "body": body}
    changes = {field: value for field, value in given.items() if value is not None}
    _save(actor, memory, changes, action="update", base=base, note=note, at=at)
    return memory


@transaction.atomic
def append(actor: Actor, agent: Agent, *, name: str, body: str) -> Memory:
    memory = _locked(actor, agent, name)
    addition = text.clean_body(body).strip("\n")
    if not addition.strip():
        raise Invalid("There is nothing to append: the body is empty.", field="body")
    gap = "\n" if _STARTS_A_BLOCK.match(addition) else " "
    paragraph = f"**{timezone.now():%Y-%m-%d}:**{gap}{addition}"
    joined = "\n\n".join(filter(None, [memory.body.rstrip("\n"), paragraph]))
    if len(joined) > limits.BODY_CHARS:
        raise LimitReached(
            f"Appending would bring {memory.name} to {len(joined):,} characters; the limit is "
            f"{limits.BODY_CHARS:,}. Condense it with an update, or create another memory."
        )
    _save(actor, memory, {"body": joined}, action="append")
    return memory


@transaction.atomic
def restore_revision(actor: Actor, agent: Agent, *, name: str, number: int, base: int | None) -> Memory:
    actor.require_person("restore a revision")
    memory = _locked(actor, agent, name)
    old = memory.at(number).content
    _save(actor, memory, old, action="update", base=base, note=restoration_note(number))
    return memory


@transaction.atomic
def set_pinned(actor: Actor, agent: Agent, *, names: Collection[str], pinned: bool) -> None:
    actor.require_person("pin or unpin a memory")
    chosen = locked_selection(actor, agent, names)
    Memory.objects.filter(pk__in=[memory.pk for memory in chosen]).update(pinned=pinned)


@transaction.atomic
def leave_owners_group(actor: Actor, agent: Agent, *, names: Collection[str]) -> None:
    """For an imported export: what agents had written keeps its place after the owner's in the load."""
    actor.require_person("change the load order")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    reading.of(agent).filter(name__in=names).update(from_owner=False)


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
    for original in originals:
        if original.name not in taken:
            made = create(actor, to, name=original.name, note="Copied from another agent", **original.content)
            links.add_aliases(made, original.aliases.values_list("key", flat=True))
    return [original.name for original in originals if original.name in taken]


def clean_type(type: str) -> str:
    cleaned = type.strip().lower()
    if cleaned not in MemoryType.values:
        raise Invalid(f"{quoted(type)} is not a type. Use one of: {', '.join(MemoryType.values)}.", field="type")
    return cleaned


def require_free_name(agent: Agent, name: str) -> None:
    if reading.of(agent).filter(name=name).exists():
        raise NameTaken(f"A memory named {name} already exists. Change that one, or choose another name.")


def require_room(agent: Agent, more: int = 1) -> None:
    held = reading.of(agent).count()
    if held + more > limits.MEMORIES_PER_AGENT:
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
    return [reading.named(reading.of(agent), name) for name in dict.fromkeys(names)]


def _locked(actor: Actor, agent: Agent, name: str) -> Memory:
    return locked_selection(actor, agent, [name])[0]


def _clean_full_description(description: str) -> str:
    return text.clean_line(description, "description", limits.FRONTMATTER_CHARS, required=False)


_CLEANERS: dict[str, Callable[[str], str]] = {
    "type": clean_type,
    "description": text.clean_description,
    "full_description": _clean_full_description,
    "body": text.clean_body,
}


def _save(
    actor: Actor,
    memory: Memory,
    changes: dict[str, str],
    *,
    action: str,
    base: int | None = None,
    note: str = "",
    at: datetime | None = None,
) -> None:
    changes = {field: _CLEANERS[field](value) for field, value in changes.items()}
    owner_id = memory.agent.owner_id
    memory.from_owner |= actor.writer_for(owner_id) in (Writer.OWNER, Writer.IMPORTED)
    if save_revision(memory, actor, changes, owner_id=owner_id, base=base, note=note, at=at):
        sessions.record_change(actor, memory, action)
        links.record(memory)
