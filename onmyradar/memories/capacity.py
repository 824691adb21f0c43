"""Checks that an agent can take more memories: their names are free, and there is room."""

from django.db.models import QuerySet, Subquery

from onmyradar.agents import proposals
from onmyradar.agents.models import Agent
from onmyradar.core import limits
from onmyradar.core.queries import ROW_COUNT, compiled
from onmyradar.core.refusals import LimitReached, NameTaken
from onmyradar.memories import reading
from onmyradar.memories.models import Memory


def require_free_names(agent: Agent, names: list[str]) -> None:
    """Refuse if one of the agent's live memories has any of these names."""
    if taken := [memory.name for memory in reading.with_names(agent.pk, names)]:
        raise name_taken(min(taken))


def name_taken(name: str) -> NameTaken:
    return NameTaken(
        f"A memory named {name} already exists. Change that one, or choose another name."
    )


def require_room(agent: Agent, more: int = 1) -> None:
    """Refuse if `more` new memories would take the agent past its limit. Proposed ones count."""
    [held] = _count(agent.pk)
    require_room_among(held, more)


@compiled
def _count(agent_id: int) -> QuerySet[Memory, int]:
    new = proposals.waiting().filter(agent=agent_id, subject=Memory.noun, subject_id=None)
    with_proposed = ROW_COUNT + Subquery(new.values_list(ROW_COUNT))
    return reading.memories_in(agent_id).values_list(with_proposed, flat=True)


def require_room_among(held: int, more: int) -> None:
    """Refuse if `more` new memories, beside the `held` ones, would pass an agent's limit."""
    if more and held + more > limits.MEMORIES_PER_AGENT:
        raise LimitReached(
            f"This agent has {held:,} memories, and {more:,} more would pass the limit of "
            f"{limits.MEMORIES_PER_AGENT:,}. Consolidate or forget some first."
        )
