"""Checks that an agent can take more memories: their names are free, and there is room."""

from onmyradar.agents.models import Agent
from onmyradar.core import limits
from onmyradar.core.refusals import LimitReached, NameTaken
from onmyradar.memories import reading


def require_free_names(agent: Agent, names: list[str]) -> None:
    """Refuse if one of the agent's live memories has any of these names."""
    if taken := reading.memories_in(agent).filter(name__in=names).values_list("name", flat=True):
        raise NameTaken(
            f"A memory named {min(taken)} already exists. Change that one, or choose another name."
        )


def require_room(agent: Agent, more: int = 1) -> None:
    """Refuse if `more` new memories would take the agent past its limit."""
    require_room_among(reading.memories_in(agent).count(), more)


def require_room_among(held: int, more: int) -> None:
    """Refuse if `more` new memories, beside the `held` ones, would pass an agent's limit."""
    if more and held + more > limits.MEMORIES_PER_AGENT:
        raise LimitReached(
            f"This agent has {held:,} memories, and {more:,} more would pass the limit of "
            f"{limits.MEMORIES_PER_AGENT:,}. Consolidate or forget some first."
        )
