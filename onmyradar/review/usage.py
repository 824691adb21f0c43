"""Compute the figures of an agent's Usage tab. They name no person."""

import statistics
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Proposal, SessionChange
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.memories import deliveries, reading, search
from onmyradar.memories.models import Memory, Moment, WeeklyUse

_LISTED = 10


class Week(NamedTuple):
    start: date
    people: int = 0
    conversations: int = 0


class Lessons(NamedTuple):
    saved: int  # Models created so many memories, whether or not they were approved.
    approved: int
    rejected: int
    waiting: int
    usual_wait: timedelta | None
    oldest_waiting: datetime | None


class Usage(NamedTuple):
    from_others: int  # So often, what one person's model saved reached another person's.
    weeks: list[Week]
    by_moment: dict[str, int]
    lessons: Lessons
    most_given: list[tuple[str, int]]
    never_given: list[str]
    never_given_count: int


def of_agent(actor: Actor, agent: Agent) -> Usage:
    """Return the figures of the last weeks. The two lists of memories are of all time."""
    access.require(actor, agent, Right.READ_MEMORY)
    this_week = deliveries.week_of(timezone.now())
    starts = [this_week - timedelta(weeks=ago) for ago in reversed(range(limits.USAGE_WEEKS))]
    rows = WeeklyUse.objects.filter(agent=agent, week__gte=starts[0])
    counted = rows.values_list("week").annotate(Count("user", distinct=True), Sum("conversations"))
    weeks = {start: Week(start, *counts) for start, *counts in counted}
    by_moment = dict(rows.values_list("moment").annotate(Sum("deliveries")))

    memories = reading.memories_in(agent).annotate(uses=search.USES)
    most_given = memories.filter(uses__gt=0).order_by("-uses", "name").values_list("name", "uses")
    never_given = memories.filter(use=None, pinned=False).order_by("created_at")
    return Usage(
        from_others=rows.aggregate(total=Sum("from_others", default=0))["total"],
        weeks=[weeks.get(start, Week(start)) for start in starts],
        by_moment={label: by_moment.get(moment, 0) for moment, label in Moment.choices},
        lessons=_lessons(agent, since=datetime.combine(starts[0], time(), UTC)),
        most_given=list(most_given[:_LISTED]),
        never_given=list(never_given.values_list("name", flat=True)[:_LISTED]),
        never_given_count=never_given.count(),
    )


def _lessons(agent: Agent, *, since: datetime) -> Lessons:
    state = Proposal.State
    proposals = Proposal.objects.filter(agent=agent)
    # An approved proposal has become a change of its memory, so none is counted twice.
    live = Q(subject=Memory.noun)
    new = proposals.filter(subject=Memory.noun, subject_id=None).exclude(state=state.APPROVED)
    held = Q(subject=Proposal.noun, subject_id__in=new.values("pk"))
    created = SessionChange.objects.filter(session__agent=agent, at__gte=since, action="create")
    decided = proposals.filter(decided_at__gte=since, state__in=[state.APPROVED, state.REJECTED])
    outcomes = list(decided.values_list("state", F("decided_at") - F("created_at")))
    approved = sum(outcome == state.APPROVED for outcome, _ in outcomes)
    waiting = sorted(proposals.filter(state=state.WAITING).values_list("created_at", flat=True))
    return Lessons(
        saved=created.filter(live | held).count(),
        approved=approved,
        rejected=len(outcomes) - approved,
        waiting=len(waiting),
        usual_wait=statistics.median_low(wait for _, wait in outcomes) if outcomes else None,
        oldest_waiting=waiting[0] if waiting else None,
    )
