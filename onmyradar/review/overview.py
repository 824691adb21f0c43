"""Compute the figures that the start page shows for each agent."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count
from django.db.models.functions import TruncDate
from django.utils import timezone

from onmyradar.agents.models import Agent
from onmyradar.context import load
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.memories import reading
from onmyradar.review import changes, health


class Standing(NamedTuple):
    findings: int  # Stale briefs are not counted here.
    stale_briefs: int
    percent_full: int  # The load uses this much of the default budget.
    left_out: int  # This many memories do not fit in the load.
    suspect: int  # A suspect memory counts even if its finding is dismissed.


def standing(actor: Actor, agent: Agent) -> Standing:
    """Count the agent's findings and suspect memories, and measure how full its load is."""
    found = health.findings(actor, agent)
    stale = found.pop(health.Kind.STALE_BRIEF)
    gathered = load.gather(actor, agent)
    left_out = len(gathered.fit.left_out)
    if left_out:
        percent_full = 100
    else:
        percent_full = 100 * len(gathered.within_budget) // gathered.budget
    suspect = reading.everywhere(actor).filter(agent=agent).exclude(suspect="").count()
    return Standing(sum(map(len, found.values())), len(stale), percent_full, left_out, suspect)


def activity(actor: Actor, agent: Agent) -> list[int]:
    """Return how many changes the actor may see for each recent day. Today comes last."""
    recent = changes.visible(actor, agent).filter(
        at__gt=timezone.now() - timedelta(days=limits.ACTIVITY_DAYS)
    )
    by_day = dict(recent.values_list(TruncDate("at")).annotate(Count("pk")))
    today = timezone.localdate()
    return [
        by_day.get(today - timedelta(days=ago), 0) for ago in reversed(range(limits.ACTIVITY_DAYS))
    ]
