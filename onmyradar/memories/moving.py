"""Moving memories from an agent to the person's own memory."""

from collections.abc import Collection

from django.db import transaction

from onmyradar.agents import personal
from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NameTaken
from onmyradar.memories import trash, writing


@transaction.atomic
def to_personal(actor: Actor, agent: Agent, *, names: Collection[str]) -> None:
    """The originals go to the agent's Recently deleted, with their history."""
    actor.require_person("move a memory")
    if agent.is_personal:
        raise Invalid("That is in your personal memory already.")
    held_by = personal.holder(actor)
    originals = writing.locked_selection(actor, agent, names)
    # The text was stored before, and now gets fewer readers, so a credential in it passes.
    if taken := writing.copy(actor.keeping_credentials(), agent, names=names, to=held_by):
        raise NameTaken(f"Nothing was moved, because your personal memory already has {', '.join(taken)}.")
    if pinned := [memory.name for memory in originals if memory.pinned]:
        writing.set_pinned(actor, held_by, names=pinned, pinned=True)
    trash.delete(actor, agent, names=names, reason="Moved out of this agent")
