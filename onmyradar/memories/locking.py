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
    return selection(agent, names)


def locked_memory(actor: Actor, agent: Agent, name: str) -> Memory:
    return locked_selection(actor, agent, [name])[0]


def selection(agent: Agent, names: Collection[str]) -> list[Memory]:
    if not names:
        raise Invalid("No memory is selected. Tick at least one.")
    live = reading.memories_in(agent)
    clean_names = [text.one_line(name) for name in names]
    found = {memory.name: memory for memory in live.filter(name__in=clean_names)}
    for memory in found.values():
        memory.agent = agent  # This saves a query for each memory.
    return [found.get(name) or reading.named(live, name) for name in dict.fromkeys(names)]
