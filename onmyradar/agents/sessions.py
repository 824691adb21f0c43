"""Load sessions: how an agent's calls are tied to one user, one agent and one tool."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from onmyradar.agents import access
from onmyradar.agents.models import Agent, LoadSession, SessionChange
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import LimitReached, NotFound, quoted
from onmyradar.core.revisions import Revisioned


def start(caller: Actor, agent: Agent) -> Actor:
    """Opens a session and returns the caller inside it."""
    access.require(caller, agent)
    return _inside(caller, LoadSession.objects.create(agent=agent, user_id=caller.user_id, tool=caller.tool))


def resume(caller: Actor, session_id: str) -> tuple[Actor, Agent]:
    own = LoadSession.objects.filter(user_id=caller.user_id).select_related("agent__owner")
    session = own.filter(pk=text.one_line(session_id)).first()
    if session is None:
        raise NotFound(f"You have no session {quoted(session_id)}.")
    access.require(caller, session.agent)
    return _inside(caller, session), session.agent


def record_change(actor: Actor, document: Revisioned, action: str) -> None:
    """Logs an agent's write, or refuses it past the allowance. Call under the agent's lock."""
    if not actor.is_agent:
        return
    last_hour = SessionChange.objects.filter(session_id=actor.session_id, at__gt=timezone.now() - timedelta(hours=1))
    if last_hour.count() >= limits.SESSION_CHANGES_PER_HOUR:
        raise LimitReached(
            f"This session has made {limits.SESSION_CHANGES_PER_HOUR} memory changes in the last hour, "
            "which is the limit. Stop, and check with the person before you change more."
        )
    SessionChange.objects.create(
        session_id=actor.session_id,
        subject=document.noun,
        subject_id=document.pk,
        action=action,
        revision=document.revision,
    )


def _inside(caller: Actor, session: LoadSession) -> Actor:
    # A session outlives its connection, so the client that calls now is the one to name.
    tool = caller.tool or session.tool
    return replace(caller, tool=tool, session_id=session.pk, session_agent_id=session.agent_id)
