"""A client's conversation has one load session for each agent, which knows what it has been given."""

import hashlib
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.agents import sessions
from onmyradar.agents.models import Agent, Given, GivenLoad, LoadSession
from onmyradar.context.sections import Digests
from onmyradar.core import clock, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.revisions import Revisioned
from onmyradar.hooks.events import Event
from onmyradar.search.index import key_of


def session_of(caller: Actor, agent: Agent, event: Event) -> LoadSession:
    """Opens it if need be. One that a person undid stays ended, so that compaction is no way round Undo."""
    facts = {
        "tool": text.shorten(text.one_line(event.client), limits.TOOL_NAME_CHARS),
        "branch": sessions.as_title(agent, event.branch),
    }
    if not event.conversation:
        return LoadSession.objects.create(agent=agent, user_id=caller.user_id, **facts)
    session, _ = LoadSession.objects.get_or_create(
        agent=agent,
        user_id=caller.user_id,
        conversation=_digest(event.conversation),
        defaults=facts,
    )
    if session.used_on < clock.today() and not sessions.note_use(session.pk):
        return session_of(caller, agent, event)
    if facts["branch"] not in ("", session.branch):
        LoadSession.objects.filter(pk=session.pk).update(branch=facts["branch"])
    return session


def already_given(caller: Actor, agent: Agent, event: Event) -> set[str]:
    return set(_given_to(caller, agent, event).values_list("key", flat=True))


def forget_given(caller: Actor, agent: Agent, event: Event) -> None:
    _given_to(caller, agent, event).delete()


def given_load(session: LoadSession) -> Digests:
    return GivenLoad.objects.filter(session=session).values_list("digests", flat=True).first() or {}


def note_load(session: LoadSession, digests: Digests) -> None:
    GivenLoad.objects.update_or_create(session=session, defaults={"digests": digests})


def note_lost_load(caller: Actor, agent: Agent, event: Event) -> None:
    """A subagent's compaction leaves its parent's load where it is."""
    if event.conversation and not event.listener:
        note_load(session_of(caller, agent, event), {})


def has_lost_load(caller: Actor, agent: Agent, event: Event) -> bool:
    return GivenLoad.objects.filter(**_in_conversation(caller, agent, event), digests={}).exists()


def claim(session: LoadSession, event: Event, documents: Sequence[Revisioned]) -> set[str]:
    """The keys of those not given before. Hooks of parallel tool calls race for them."""
    listener = _digest(event.listener)
    with transaction.atomic():
        return {
            key
            for key in sorted(map(key_of, documents))
            if Given.objects.get_or_create(session=session, listener=listener, key=key)[1]
        }


def _given_to(caller: Actor, agent: Agent, event: Event) -> QuerySet[Given]:
    return Given.objects.filter(
        **_in_conversation(caller, agent, event), listener=_digest(event.listener)
    )


def _in_conversation(caller: Actor, agent: Agent, event: Event) -> dict[str, object]:
    return {
        "session__agent": agent,
        "session__user": caller.user_id,
        "session__conversation": _digest(event.conversation),
    }


def _digest(identifier: str) -> str:
    return hashlib.sha256(identifier.encode(errors="replace")).hexdigest()[:32]
