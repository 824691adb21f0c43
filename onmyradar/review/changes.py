"""What agents changed that a person may see, and how much of it that person has reviewed."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import (
    BigIntegerField,
    BooleanField,
    Count,
    Exists,
    Func,
    Max,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
)
from django.db.models.functions import Coalesce

from onmyradar.accounts.models import User
from onmyradar.agents import access, documents
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, LoadSession, SessionChange
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import NotFound
from onmyradar.review import approval, edits
from onmyradar.review.models import Bookmark, Reviewed

Changes = QuerySet[SessionChange]


class _CountOf(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) counted)"
    output_field = BigIntegerField()


class _IsSeenAmong(Func):
    """Is true for a change whose revision the actor sees, of one of these documents.

    This is no `Subquery`, because Django copies one again for each query around it. That took most
    of a page's time.
    """

    output_field = BooleanField()

    def __init__(self, readable: QuerySet[Any]) -> None:
        super().__init__("subject_id", "revision")
        self.readable = readable.values("pk", "seen_revision").query

    def as_sql(self, compiler: Any, connection: Any, *_: Any, **__: Any) -> tuple[str, list[Any]]:
        select, parameters = self.readable.get_compiler(connection=connection).as_sql()
        subject_id, revision = (compiler.compile(column)[0] for column in self.source_expressions)
        is_seen = f"seen.pk = {subject_id} AND seen.seen_revision >= {revision}"
        return f"EXISTS (SELECT 1 FROM ({select}) seen WHERE {is_seen})", list(parameters)


def visible(actor: Actor, agent: Agent) -> Changes:
    access.require(actor, agent)
    return _visible(actor).filter(session__agent=agent)


def unreviewed(actor: Actor, agent: Agent) -> Changes:
    return _unreviewed(actor, visible(actor, agent))


def waiting(actor: Actor) -> Changes:
    """Return the unreviewed changes to personal memory and to every agent that is not hidden."""
    # Not a join, so that asking for the newest reads only those.
    is_listed = LoadSession.objects.filter(
        pk=OuterRef("session"), agent__in=access.listed(actor, with_personal=True)
    )
    return _unreviewed(actor, _visible(actor).filter(Exists(is_listed)))


def waiting_among(actor: Actor, ids: Collection[int]) -> set[int]:
    return set(
        _unreviewed(actor, SessionChange.objects.filter(pk__in=ids)).values_list("pk", flat=True)
    )


def counts(actor: Actor) -> dict[int, int]:
    """Count each agent's proposals, and its unreviewed changes until they pass the limit."""
    found = Counter(dict(_counts(actor))) + Counter(dict(approval.counts(actor)))
    return dict(found)


@compiled
def _counts(actor: Actor) -> QuerySet[Any, tuple[int, int]]:
    of_agent = _unreviewed(actor, _visible(actor).filter(session__agent=OuterRef("pk")))
    # Without this, PostgreSQL may go through one busy agent's changes for each of the others.
    has_any = Exists(SessionChange.objects.filter(is_settled=False, session__agent=OuterRef("pk")))
    agents = access.listed(actor, with_personal=True).filter(has_any).order_by()
    count = _CountOf(of_agent.values("pk")[: limits.COUNTED_CHANGES + 1])
    return agents.annotate(count=count).values_list("pk", "count")


def keepers(ids: Collection[int]) -> dict[int, list[str]]:
    """Return the usernames of those who have kept each change."""
    kept = SessionChange.objects.filter(pk__in=ids, is_taken_back=False)
    agent_ids = dict(kept.values_list("pk", "session__agent"))
    pairs = set(
        Reviewed.objects.filter(change__in=agent_ids).values_list("user__username", "change")
    )
    bookmarks = Bookmark.objects.filter(agent__in=agent_ids.values()).values_list(
        "user__username", "agent", "up_to"
    )
    for username, agent_id, up_to in bookmarks:
        pairs.update(
            (username, pk) for pk in agent_ids if agent_ids[pk] == agent_id and pk <= up_to
        )
    found: dict[int, list[str]] = {pk: [] for pk in ids}
    for username, pk in sorted(pairs):
        found[pk].append(username)
    return found


def by_session(changes: Changes) -> "QuerySet[SessionChange, tuple[str, int, int]]":
    """Return each session's id, number of changes and last change, the latest active first."""
    return (
        changes.values_list("session").annotate(count=Count("pk"), last=Max("pk")).order_by("-last")
    )


def one_edit(actor: Actor, agent: Agent, ids: Collection[int]) -> edits.Edit:
    found = edits.from_runs(edits.runs_of(visible(actor, agent).filter(pk__in=ids)))
    if len(found) != 1:
        raise NotFound("That change is no longer there. Reload the page.")
    return found[0]


def session(actor: Actor, agent: Agent, session_id: str) -> LoadSession:
    """Return a session, if the actor may see any of its changes."""
    session_id = text.one_line(session_id)
    is_seen = visible(actor, agent).filter(session=session_id).exists()
    if not (is_seen or approval.changed_in(actor, agent, session_id).exists()):
        raise NotFound("That session changed nothing that you can see.")
    return LoadSession.objects.select_related("user").get(pk=session_id)


@transaction.atomic
def keep(actor: Actor, agent: Agent, *, up_to: int, session_id: str = "") -> int:
    """Mark as reviewed what the person was shown: one session's changes or all, up to `up_to`."""
    shown = unreviewed(actor, agent).filter(
        Q(session=text.one_line(session_id)) if session_id else Q(), pk__lte=up_to
    )
    return mark_reviewed(actor, agent, list(shown.values_list("pk", flat=True)))


@transaction.atomic
def mark_reviewed(actor: Actor, agent: Agent, ids: Collection[int]) -> int:
    rights = access.lock(actor, agent, Right.READ_PROMPT)
    reviewed = set(unreviewed(actor, agent).values_list("pk", flat=True)).intersection(ids)
    if not reviewed:
        return 0
    SessionChange.objects.filter(pk__in=_settled_by(rights, reviewed)).update(is_settled=True)
    every = SessionChange.objects.filter(session__agent=agent)
    # What a share hides today, it may show tomorrow.
    could_wait = visible(actor, agent) if rights.is_owner else every
    left = set(_not_kept_by(actor, could_wait).values_list("pk", flat=True)) - reviewed
    if left:
        up_to = min(left) - 1
    else:
        up_to = every.aggregate(last=Max("pk"))["last"]
    Bookmark.objects.update_or_create(user_id=actor.user_id, agent=agent, defaults={"up_to": up_to})
    Reviewed.objects.filter(user_id=actor.user_id, change__in=every.filter(pk__lte=up_to)).delete()
    Reviewed.objects.bulk_create(
        Reviewed(user_id=actor.user_id, change_id=pk) for pk in reviewed if pk > up_to
    )
    return len(reviewed)


@transaction.atomic
def unkeep(actor: Actor, agent: Agent, ids: Collection[int]) -> None:
    """Put one edit back in the person's queue, and in everyone's if their Keep took it off."""
    rights = access.lock(actor, agent, Right.READ_PROMPT)
    again = set(one_edit(actor, agent, ids).ids)
    SessionChange.objects.filter(pk__in=_settled_by(rights, again)).update(is_settled=False)
    Reviewed.objects.filter(user_id=actor.user_id, change__in=again).delete()
    bookmark = Bookmark.objects.filter(
        user_id=actor.user_id, agent=agent, up_to__gte=min(again)
    ).first()
    if bookmark:
        passed = SessionChange.objects.filter(
            session__agent=agent, pk__range=(min(again), bookmark.up_to)
        )
        still_kept = passed.exclude(pk__in=again).values_list("pk", flat=True)
        Reviewed.objects.bulk_create(
            Reviewed(user_id=actor.user_id, change_id=pk) for pk in still_kept
        )
        bookmark.up_to = min(again) - 1
        bookmark.save()


@transaction.atomic
def let_editors_settle(actor: Actor, agent: Agent, *, allowed: bool) -> None:
    access.lock(actor, agent, Right.OWN)
    Agent.objects.filter(pk=agent.pk).update(editors_settle=allowed)


def _settled_by(rights: Access, ids: set[int]) -> Collection[int]:
    """Return the changes that this person's review takes off everyone's queue."""
    if rights.is_owner:
        return ids
    if not rights.agent.editors_settle:
        return []
    found = edits.from_runs([change] for change in SessionChange.objects.filter(pk__in=ids))
    return [edit.ids[0] for edit in found if edit.is_editable(rights)]


def _visible(actor: Actor) -> Changes:
    actor.require_person("review changes")
    is_readable = Q(pk__in=[])
    for kind in documents.kinds():
        if kind.is_written_by_agents:
            is_readable |= Q(subject=kind.noun) & Q(_IsSeenAmong(kind.readable(actor)))
    return SessionChange.objects.filter(is_readable)


def _unreviewed(actor: Actor, changes: Changes) -> Changes:
    # A newcomer starts without a backlog.
    joined = User.objects.filter(pk=actor.user_id).values("created_at")
    return _not_kept_by(actor, changes.filter(is_settled=False, at__gte=Subquery(joined)))


def _not_kept_by(actor: Actor, changes: Changes) -> Changes:
    bookmark = Bookmark.objects.filter(
        user_id=actor.user_id, agent=OuterRef("session__agent")
    ).values("up_to")
    reviewed = Reviewed.objects.filter(user_id=actor.user_id, change=OuterRef("pk"))
    return changes.filter(
        ~Exists(reviewed), pk__gt=Coalesce(Subquery(bookmark), 0, output_field=BigIntegerField())
    )
