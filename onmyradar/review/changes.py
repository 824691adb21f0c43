"""What agents changed that a person may see, and how much of it that person has reviewed."""

from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, Count, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Grant, LoadSession, SessionChange
from onmyradar.briefs.models import Brief, FrozenBrief
from onmyradar.core import clock, rows, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound
from onmyradar.memories.models import Memory
from onmyradar.review.models import Bookmark, Reviewed
from onmyradar.squads import layers
from onmyradar.squads.models import Layer

Changes = QuerySet[SessionChange]


def visible(actor: Actor, agent: Agent) -> Changes:
    access.require(actor, agent)
    return _visible(actor).filter(session__agent=agent)


def unreviewed(actor: Actor, agent: Agent) -> Changes:
    return _unreviewed(actor, visible(actor, agent))


def counts(actor: Actor) -> dict[int, int]:
    """Of unreviewed changes, by agent id."""
    sql, parameters = _counting(actor, timezone.now().replace(second=0, microsecond=0))
    return dict(rows.selected(sql, *parameters))


@lru_cache(maxsize=256)
def _counting(actor: Actor, minute: datetime) -> tuple[str, Any]:
    """Every page runs this query, and building it takes ten times as long. It checks access as it runs."""
    changes = _unreviewed(actor, _visible(actor).filter(session__agent__in=access.agents_for(actor)))
    return changes.values_list("session__agent").annotate(Count("pk")).query.sql_with_params()


def by_session(changes: Changes) -> "QuerySet[SessionChange, tuple[str, int, int]]":
    """Each session's id, its number of changes and its last change; the most recently active first."""
    return changes.values_list("session").annotate(count=Count("pk"), last=Max("pk")).order_by("-last")


def session(actor: Actor, agent: Agent, session_id: str) -> LoadSession:
    """One of whose changes the actor may see some."""
    session_id = text.one_line(session_id)
    if not visible(actor, agent).filter(session=session_id).exists():
        raise NotFound("That session changed nothing that you can see.")
    return LoadSession.objects.select_related("user").get(pk=session_id)


@transaction.atomic
def keep(actor: Actor, agent: Agent, *, up_to: int, session_id: str = "") -> int:
    """Marks as reviewed the changes that the person was shown: those of a session, or all, up to one."""
    shown = unreviewed(actor, agent).filter(Q(session=text.one_line(session_id)) if session_id else Q(), pk__lte=up_to)
    return mark_reviewed(actor, agent, list(shown.values_list("pk", flat=True)))


@transaction.atomic
def mark_reviewed(actor: Actor, agent: Agent, ids: Collection[int]) -> int:
    rights = access.lock(actor, agent, Right.READ_PROMPT)
    waiting = set(unreviewed(actor, agent).values_list("pk", flat=True))
    reviewed, left = waiting.intersection(ids), waiting.difference(ids)
    if not reviewed:
        return 0
    every = SessionChange.objects.filter(session__agent=agent)
    if not rights.is_owner:  # What a share hides today, it may show tomorrow.
        left = set(_unreviewed(actor, every).values_list("pk", flat=True)) - reviewed
    up_to = min(left) - 1 if left else every.aggregate(last=Max("pk"))["last"]
    Bookmark.objects.update_or_create(user_id=actor.user_id, agent=agent, defaults={"up_to": up_to})
    Reviewed.objects.filter(user_id=actor.user_id, change__in=every.filter(pk__lte=up_to)).delete()
    Reviewed.objects.bulk_create(Reviewed(user_id=actor.user_id, change_id=pk) for pk in reviewed if pk > up_to)
    return len(reviewed)


def _visible(actor: Actor) -> Changes:
    actor.require_person("review changes")
    subject = Q(pk=OuterRef("subject_id"), agent=OuterRef("session__agent"))
    memories = Memory.objects.filter(subject).exclude(deleted_at__lte=clock.restore_cutoff())
    frozen = Grant.objects.filter(user_id=actor.user_id, frozen_prompt_revision__isnull=False)
    runs_it = FrozenBrief.objects.filter(
        grant__user_id=actor.user_id, brief=OuterRef("subject_id"), revision__gte=OuterRef("revision")
    )
    return SessionChange.objects.filter(
        Q(Exists(memories), subject=Memory.noun, session__agent__in=access.agents_for(actor, Right.READ_MEMORY))
        | Q(
            Exists(Brief.objects.filter(subject)),
            ~Q(session__agent__in=frozen.values("agent")) | Exists(runs_it),
            subject=Brief.noun,
        )
        | Q(subject=Layer.noun, subject_id__in=layers.readable(actor).values("pk"))
    )


def _unreviewed(actor: Actor, changes: Changes) -> Changes:
    bookmark = Bookmark.objects.filter(user_id=actor.user_id, agent=OuterRef("session__agent")).values("up_to")
    reviewed = Reviewed.objects.filter(user_id=actor.user_id, change=OuterRef("pk"))
    return changes.filter(~Exists(reviewed), pk__gt=Coalesce(Subquery(bookmark), 0, output_field=BigIntegerField()))
