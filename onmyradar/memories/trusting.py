"""Lets the owner trust a memory that someone else wrote: adopt it, or clear its suspect mark."""

from django.db import transaction

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Base
from onmyradar.memories import reading
from onmyradar.memories.models import Memory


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
