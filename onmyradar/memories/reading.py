"""Reading an agent's memories."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Min, QuerySet, Sum

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound, near_names, quoted
from onmyradar.memories.models import Memory


@dataclass(frozen=True)
class Stats:
    count: int
    size: int
    first_created: datetime | None
    last_edited: datetime | None


class NoSuchMemory(NotFound):
    pass


class KnownByAnotherName(NoSuchMemory):
    """It was merged into another, or its file had this name."""

    def __init__(self, asked: str, name: str) -> None:
        super().__init__(
            f"There is no memory named {quoted(asked)}, but links to it lead to {name}. Use that one."
        )
        self.name = name


def live(actor: Actor, agent: Agent) -> QuerySet[Memory]:
    access.require(actor, agent, Right.READ_MEMORY)
    return memories_in(agent)


def everywhere(actor: Actor) -> QuerySet[Memory]:
    holders = access.agents_for(actor, Right.READ_MEMORY, with_personal=True)
    return Memory.objects.filter(agent__in=holders, deleted_at=None)


def get(actor: Actor, agent: Agent, name: str) -> Memory:
    access.require(actor, agent, Right.READ_MEMORY)
    return Memory.objects.live_named(agent, text.one_line(name)) or named(memories_in(agent), name)


def stats(actor: Actor, agent: Agent) -> Stats:
    totals = live(actor, agent).aggregate(
        count=Count("pk"),
        size=Sum("size", default=0),
        first_created=Min("created_at"),
        last_edited=Max("changed_at"),
    )
    return Stats(**totals)


def counts(actor: Actor) -> dict[int, int]:
    """By agent id, for the agents whose memory the actor may read."""
    return dict(everywhere(actor).values_list("agent_id").annotate(Count("pk")))


def memories_in(agent: Agent) -> QuerySet[Memory]:
    """For services that have already checked access."""
    return Memory.objects.filter(agent=agent, deleted_at=None)


def among(sources: Iterable[Access]) -> QuerySet[Memory]:
    agents = [source.agent for source in sources if source.reads_memory]
    return Memory.objects.filter(agent__in=agents, deleted_at=None).select_related("agent__owner")


def named(memories: QuerySet[Memory], name: str) -> Memory:
    memory = memories.filter(name=text.one_line(name)).first()
    if memory is None:
        if (
            other := memories.filter(aliases__key=text.one_line(name).lower())
            .order_by("aliases__pk")
            .first()
        ):
            raise KnownByAnotherName(name, other.name)
        near = near_names(name, memories.values_list("name", flat=True))
        raise NoSuchMemory(f"There is no memory named {quoted(name)}.{near}")
    return memory
