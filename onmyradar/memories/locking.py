"""Finds the memories that a write names, under the lock on their agent."""

from collections.abc import Collection

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.memories import reading
from onmyradar.memories.models import Memory


def locked_selection(actor: Actor, agent: Agent, names: Collection[str]) -> list[Memory]:
    """Lock the agent for a write, and return the named memories. Refuse an unknown name."""
    access.lock(actor, agent, Right.EDIT_MEMORY)
    return selection(actor, agent, names)


def locked_memory(actor: Actor, agent: Agent, name: str) -> Memory:
    return locked_selection(actor, agent, [name])[0]


def selection(actor: Actor, agent: Agent, names: Collection[str]) -> list[Memory]:
    if not names:
        raise Invalid("No memory is selected. Tick at least one.")
    clean_names = list(dict.fromkeys(map(text.one_line, names)))
    found = {memory.name: memory for memory in reading.seen_with_names(actor, agent, clean_names)}
    for name in clean_names:
        if name not in found:
            raise reading.missing(actor, agent, name)
        found[name].agent = agent  # This saves a query for each memory.
    return [found[name] for name in clean_names]
