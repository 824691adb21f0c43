"""Copies memories to another agent."""

from collections.abc import Collection
from typing import cast

from django.db import transaction

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import credentials
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import HoldsCredential
from onmyradar.memories import links, locking, reading, writing
from onmyradar.memories.models import Memory
from onmyradar.memories.writing import Draft


@transaction.atomic
def copy(actor: Actor, agent: Agent, *, names: Collection[str], to: Agent) -> list[str]:
    """Copy memories to another agent, and return the names skipped as already there."""
    access.lock(actor, to, Right.EDIT_MEMORY)
    taken = set(reading.memories_in(to).values_list("name", flat=True))
    access.require(actor, agent, Right.READ_MEMORY)
    originals = locking.selection(actor, agent, names)
    new = [original for original in originals if original.name not in taken]
    if not actor.keeps_credentials and (held := holding_credentials(new)):
        raise HoldsCredential(
            f"Nothing was copied, because there is a credential in {', '.join(held)}."
        )
    note = "Copied from another agent"
    drafts = [
        cast(Draft, {"name": old.name, "note": note, "original": old, **old.content}) for old in new
    ]
    copies = zip(writing.create_all(actor, to, drafts), new, strict=True)
    links.add_aliases({made: old.aliases.values_list("key", flat=True) for made, old in copies})
    return [original.name for original in originals if original.name in taken]


def holding_credentials(memories: list[Memory]) -> list[str]:
    """Return the names of the memories that hold a credential."""
    return [
        memory.name for memory in memories if any(map(credentials.find, memory.content.values()))
    ]
