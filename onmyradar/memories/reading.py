"""Reads an agent's memories."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Max, Min, QuerySet, Sum

from onmyradar.agents import access, proposals
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import NotFound, near_names, quoted
from onmyradar.memories import proposed
from onmyradar.memories.models import Alias, Memory


@dataclass(frozen=True)
class Stats:
    count: int
    size: int
    first_created: datetime | None
    last_edited: datetime | None


class NoSuchMemory(NotFound):
    pass


class KnownByAnotherName(NoSuchMemory):
    """No memory has the name, but one has it as an alias: from a merge, a replacement or a file."""

    def __init__(self, asked: str, name: str, *, is_replaced: bool) -> None:
        fate = f"There is no memory named {quoted(asked)}, but links to it lead to {name}."
        if is_replaced:
            fate = f"{quoted(asked)} was replaced by {name}."
        super().__init__(f"{fate} Use that one.")
        self.name = name
        self.is_replaced = is_replaced


def live(actor: Actor, agent: Agent) -> QuerySet[Memory]:
    """Check access, and return the agent's memories that are not deleted."""
    access.require(actor, agent, Right.READ_MEMORY)
    return memories_in(agent)


def everywhere(actor: Actor) -> QuerySet[Memory]:
    """Return every live memory that the actor may read, personal memory included."""
    holders = access.agents_for(actor, Right.READ_MEMORY, with_personal=True)
    return Memory.objects.filter(agent__in=holders, deleted_at=None)


def get(actor: Actor, agent: Agent, name: str) -> Memory:
    """Return the named memory as the actor sees it, or refuse and suggest other names."""
    access.require(actor, agent, Right.READ_MEMORY)
    found = seen_with_names(actor, agent, [text.one_line(name)])
    if found:
        return found[0]
    raise missing(actor, agent, name)


def seen_with_names(actor: Actor, agent: Agent, names: list[str]) -> list[Memory]:
    """Return the memories of these names that the actor sees. The caller has checked access."""
    return proposed.laid_over(actor, agent, with_names(agent.pk, names), names)


@compiled
def with_names(agent_id: int, names: list[str]) -> QuerySet[Memory]:
    """Return the agent's live memories of these names. The caller must have checked access."""
    return memories_in(agent_id).filter(name__in=names)


def stats(actor: Actor, agent: Agent) -> Stats:
    access.require(actor, agent, Right.READ_MEMORY)
    totals = _totals(agent.pk)
    if not totals:
        return Stats(0, 0, None, None)
    return Stats(*totals[0])


@compiled
def _totals(agent_id: int) -> QuerySet[Memory, Any]:
    by_agent = memories_in(agent_id).values("agent")
    return by_agent.annotate(
        count=Count("pk"), bytes=Sum("size"), first=Min("created_at"), last=Max("changed_at")
    ).values_list("count", "bytes", "first", "last")


def counts(actor: Actor) -> dict[int, int]:
    """Return the number of live memories by agent id, wherever the actor may read them."""
    return dict(everywhere(actor).values_list("agent_id").annotate(Count("pk")))


def memories_in(agent: Agent | int) -> QuerySet[Memory]:
    """Return the agent's live memories. The caller must have checked access."""
    return Memory.objects.filter(agent=agent, deleted_at=None)


def among(sources: Iterable[Access]) -> QuerySet[Memory]:
    """Return the live memories of those sources whose memory may be read."""
    agents = [source.agent for source in sources if source.reads_memory]
    return Memory.objects.filter(agent__in=agents, deleted_at=None).select_related("agent__owner")


def missing(actor: Actor, agent: Agent, name: str) -> NoSuchMemory:
    """Return the refusal for a name that the actor sees no memory under, with other names."""
    memories = memories_in(agent)
    for proposal in proposals.own(actor, agent, Memory.noun, [text.one_line(name)]).values():
        if proposal.replaces and proposal.replaces == text.one_line(name):
            return KnownByAnotherName(name, proposal.name, is_replaced=True)
    if memories.filter(name=text.one_line(name)).exists():
        return NoSuchMemory(f"You have proposed to forget {quoted(name)}, which waits for review.")
    aliases = Alias.objects.filter(memory__in=memories, key=text.one_line(name).lower())
    if found := aliases.order_by("pk").values_list("memory__name", "is_replaced").first():
        return KnownByAnotherName(name, found[0], is_replaced=found[1])
    near = near_names(name, memories.values_list("name", flat=True))
    return NoSuchMemory(f"There is no memory named {quoted(name)}.{near}")
