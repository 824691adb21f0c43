"""Merge two memories into one."""

from collections.abc import Mapping

from django.db import transaction

from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, Stale
from onmyradar.core.revisions import Base
from onmyradar.memories import attribution, expiry, locking, suspicion, trash, writing
from onmyradar.memories.models import Memory


@transaction.atomic
def merge(
    actor: Actor,
    agent: Agent,
    *,
    bases: Mapping[str, Base],
    winner: str,
    type: str,
    description: str,
    body: str,
    when: str | None = None,
    until: str | None = None,
) -> Memory:
    """Save the merged text in the memory named `winner`, delete the other, and return the winner.

    `bases` gives, for each of the two names, the revision that the person read.
    """
    actor.require_person("merge memories")
    if len(bases) != 2 or winner not in bases:
        raise Invalid("Choose two different memories, and which of their names stays.")
    both = locking.locked_selection(actor, agent, bases)
    for memory in both:
        try:
            memory.require_unchanged(bases[memory.name])
        except Stale:
            raise Invalid(
                f"{memory.name} changed meanwhile. Read it again above, then merge."
            ) from None
    [loser] = [memory for memory in both if memory.name != winner]
    content = {"type": type, "description": description, "body": body}
    merged = writing.update(
        actor,
        agent,
        name=winner,
        base=bases[winner],
        note=f"Merged with {loser.name}",
        when=when,
        until=_later_day(both) if until is None else until,
        **content,
    )
    trash.merge_away(actor, agent, name=loser.name, into=winner)
    attribution.carry_mark(merged, loser.suspect and suspicion.reason_in(merged.content))
    return merged


def _later_day(both: list[Memory]) -> str | None:
    """Return an `until` by which neither text leaves the loads early, or None to keep it."""
    days = [memory.until for memory in both]
    if not all(days):
        return ""
    if expiry.has_passed(max(days)):
        return None
    return max(days)
