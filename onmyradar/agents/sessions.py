"""Manages load sessions, which tie an agent's calls to one user, one agent and one tool."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import DatabaseError
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from onmyradar.agents import access, redactions
from onmyradar.agents.models import (
    VOUCHING,
    Agent,
    Given,
    GivenLoad,
    LoadSession,
    Proposal,
    SessionChange,
    Tally,
)
from onmyradar.core import clock, credentials, disk, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.queries import ROW_COUNT, compiled
from onmyradar.core.refusals import Forbidden, LimitReached, NotFound, quoted
from onmyradar.core.revisions import Revisioned

_BRIEF = "brief"
_ERASED_AT_ONCE = 5_000
# A change gets this subject once its memory has left the session's agent.
_MOVED = "moved"
# This ends the id of the part of a session that writes personal memory.
_PERSONAL_PART = "-personal"


def start(caller: Actor, agent: Agent, *, task: str = "") -> Actor:
    """Open a session, and return the caller as an actor inside it."""
    access.require(caller, agent)
    if agent.is_personal:
        raise Forbidden("Personal memory is not an agent. It loads with every agent that you run.")
    title = as_title(agent, task)
    session = LoadSession.objects.create(
        agent=agent, user_id=caller.user_id, tool=caller.tool, task=title
    )
    return inside(caller, session)


def as_title(agent: Agent, given: str) -> str:
    """Return a session's task or branch in the form in which it is stored.

    A load is never refused because of it, so secrets are masked.
    """
    if not given:
        return ""
    line = redactions.banned_in(agent).masked(text.one_line(given[: limits.BODY_CHARS]))
    return text.shorten(credentials.masked(line), limits.DESCRIPTION_CHARS)


def resume(caller: Actor, session_id: str) -> tuple[Actor, Agent]:
    """Return the caller as an actor inside their existing session, and its agent.

    Refuse if the session is unknown or has been ended.
    """
    session_id = text.one_line(session_id)
    session = next(iter(_with_agent(session_id, caller.user_id)), None)
    if (
        session is None
        or session.agent.is_personal
        or (session.used_on < clock.today() and not note_use(session_id))
    ):
        raise NotFound(f"You have no session {quoted(session_id)}.")
    rights = access.require(inside(caller, session), session.agent)
    if session.ended_at:
        raise _ended()
    return rights.passed_along().actor, session.agent


@compiled
def _with_agent(session_id: str, user_id: int) -> QuerySet[LoadSession]:
    found = LoadSession.objects.filter(pk=session_id, user=user_id).select_related("agent")
    return found.only("agent", "tool", "used_on", "ended_at")


def note_use(session_id: str) -> bool:
    """Record that the session was used today, which keeps it from the purge.

    Return False if the purge has just erased it.
    """
    with suppress(DatabaseError):  # A read works on a full disk too.
        return bool(
            LoadSession.objects.filter(pk__in=_parts(session_id)).update(used_on=clock.today())
        )
    return True


def purge() -> None:
    """Erase the sessions that have long been unused, and what hooks gave them.

    Those that changed something or were ended stay, for Review and Undo.
    """
    idle = LoadSession.objects.filter(
        used_on__lt=clock.today() - timedelta(days=limits.SESSION_IDLE_DAYS)
    )
    for model in (Given, GivenLoad, Tally):
        disk.erase(model.objects.filter(session__in=idle), at_once=_ERASED_AT_ONCE)
    has_changes = Exists(SessionChange.objects.filter(session=OuterRef("pk")))
    disk.erase(idle.filter(~has_changes, ended_at=None), at_once=_ERASED_AT_ONCE)


def start_personal_part(actor: Actor, held_by: Agent) -> Actor:
    """Return the actor inside the part of its session that writes personal memory.

    That part is a session of its own, so that no review, count or undo of the loaded agent can
    reach it.
    """
    whole = LoadSession.objects.select_related("agent__owner").get(pk=actor.session_id)
    title = as_title(held_by, ": ".join(filter(None, [str(whole.agent), whole.task])))
    branch = as_title(held_by, whole.branch)
    facts = {
        "agent": held_by,
        "user_id": actor.user_id,
        "tool": whole.tool,
        "task": title,
        "branch": branch,
    }
    part, _ = LoadSession.objects.get_or_create(pk=whole.pk + _PERSONAL_PART, defaults=facts)
    return inside(actor, part)


def other_part(actor: Actor, session: LoadSession) -> LoadSession | None:
    """Return the other part of the actor's session, if it has changes and is not undone.

    A session has one part for its agent, and one for personal memory.
    """
    parts = LoadSession.objects.filter(pk__in=_parts(session.pk), user=actor.user_id, ended_at=None)
    changed = parts.filter(
        agent__in=access.agents_for(actor, with_personal=True), changes__isnull=False
    )
    return changed.exclude(pk=session.pk).select_related("agent__owner").first()


def last_change_at(session_id: str) -> datetime | None:
    """Return when the session last wrote anything, personal memory included."""
    changes = SessionChange.objects.filter(session__in=_parts(session_id))
    return changes.aggregate(last=Max("at"))["last"]


def end(session: LoadSession) -> None:
    """End a session, so that it can no longer be used. Call it under the agent's lock."""
    LoadSession.objects.filter(pk=session.pk, ended_at=None).update(ended_at=timezone.now())


def follow_move(noun: str, ids: Collection[int], *, to: Agent) -> None:
    """Hide changes to moved documents from Review and Undo, until the documents come back.

    The rows stay, so that a move resets no session's allowance.
    """
    changes = SessionChange.objects.filter(subject__in=[noun, _MOVED], subject_id__in=ids)
    changes.exclude(session__agent=to).update(subject=_MOVED, request="")
    changes.filter(session__agent=to).update(subject=noun)


def record_change(actor: Actor, document: Revisioned, action: str) -> None:
    """Log an agent's change, or refuse it past the session's hourly allowance.

    Call it under the agent's lock.
    """
    if not actor.is_agent:
        return
    since = timezone.now() - timedelta(hours=1)
    [count] = _count_changes(list(_parts(actor.session_id)), since)
    if count >= limits.SESSION_CHANGES_PER_HOUR:
        raise LimitReached(
            f"This session has made {limits.SESSION_CHANGES_PER_HOUR} "
            "memory changes in the last hour, "
            "which is the limit. Stop, and check with the person before you change more."
        )
    _log(actor, document, action)


@compiled
def _count_changes(session_ids: list[str], since: datetime) -> QuerySet[SessionChange, int]:
    recent = SessionChange.objects.filter(session__in=session_ids, at__gt=since)
    return recent.exclude(subject=_BRIEF).values_list(ROW_COUNT, flat=True)


def record_brief_revision(actor: Actor, brief: Revisioned) -> None:
    """Log an agent's revision of a brief, or refuse it past the daily allowance.

    All of an agent's sessions share that allowance.
    """
    if not actor.is_agent:
        return
    _require_brief_allowance(actor)
    _log(actor, brief, "create" if brief.revision == 1 else "update")


def record_proposal(actor: Actor, proposal: Proposal, action: str) -> None:
    """Log a change to a proposal. It counts against the allowance that a live change would."""
    if proposal.subject == _BRIEF and action not in VOUCHING:
        _require_brief_allowance(actor)
    record_change(actor, proposal, action)


def follow_approval(proposal: Proposal, document: Revisioned, action: str) -> SessionChange | None:
    """Turn the proposal's last change into a reviewed change of the document, and return it.

    So undoing the session takes back what was approved, and no allowance is used twice.
    """
    last = SessionChange.objects.filter(subject=proposal.noun, subject_id=proposal.pk).last()
    if last:
        last.subject, last.subject_id, last.revision = document.noun, document.pk, document.revision
        last.action = action
        last.is_settled = True
        last.save()
    return last


def _require_brief_allowance(actor: Actor) -> None:
    last_day = SessionChange.objects.filter(at__gt=timezone.now() - timedelta(days=1))
    for_briefs = Proposal.objects.filter(agent=actor.session_agent_id, subject=_BRIEF)
    of_briefs = Q(subject=_BRIEF) | Q(subject=Proposal.noun, subject_id__in=for_briefs.values("pk"))
    revisions = last_day.filter(of_briefs, session__agent=actor.session_agent_id)
    revisions = revisions.exclude(action__in=VOUCHING)
    if revisions.count() >= limits.BRIEF_REVISIONS_PER_DAY:
        raise LimitReached(
            f"Agents have written {limits.BRIEF_REVISIONS_PER_DAY} "
            "revisions of this agent's briefs in the last "
            "24 hours, which is the limit. Tell the person what should change; they can still edit."
        )


def record_vouching(actor: Actor, brief: Revisioned, action: str) -> None:
    """Log that an agent verified a brief or chose its paths.

    Nothing is logged if this call already has a change that waits in Review.
    """
    if not actor.is_agent:
        return
    waiting = SessionChange.objects.filter(
        session=actor.session_id, is_settled=False, is_taken_back=False
    )
    of_this_call = waiting.filter(
        subject=_BRIEF, subject_id=brief.pk, revision=brief.revision, request=actor.request
    )
    if not of_this_call.filter(action__in=["create", "update", action]).exists():
        _log(actor, brief, action)


def _parts(session_id: str) -> tuple[str, str]:
    """Return the ids of a session's main part and its personal part, given either."""
    whole = session_id.removesuffix(_PERSONAL_PART)
    return whole, whole + _PERSONAL_PART


def _ended() -> Forbidden:
    return Forbidden(
        "A person undid this session's changes and ended it. "
        "Stop, and ask them before you load again."
    )


def _log(actor: Actor, document: Revisioned, action: str) -> None:
    """Store one change of the actor's session, or refuse if the session has been ended."""
    # Check again under the lock, because this write may have been waiting for an undo to finish.
    if _if_ended(actor.session_id):
        raise _ended()
    SessionChange.objects.create(
        session_id=actor.session_id,
        subject=document.noun,
        subject_id=document.pk,
        action=action,
        revision=document.revision,
        request=actor.request,
        # A proposal waits in the queue by itself.
        is_settled=document.noun == Proposal.noun,
    )


@compiled
def _if_ended(session_id: str) -> QuerySet[LoadSession]:
    return LoadSession.objects.filter(pk=session_id, ended_at__isnull=False)


def inside(caller: Actor, session: LoadSession) -> Actor:
    """Return the caller as an actor that is tied to the session and its agent."""
    # A session outlives its connection, so the client that calls now is the one to name.
    tool = caller.tool or session.tool
    return replace(caller, tool=tool, session_id=session.pk, session_agent_id=session.agent_id)
