"""Track what each conversation of a client has been given.

A conversation has one load session for each agent.
"""

import hashlib
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from onmyradar.agents import sessions
from onmyradar.agents.models import Agent, Given, GivenLoad, LoadSession
from onmyradar.context.sections import Digests
from onmyradar.core import clock, limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.revisions import Revisioned
from onmyradar.hooks.events import Event
from onmyradar.memories.models import Memory
from onmyradar.search.index import key_of

_STOP = "stop:"  # This begins the key of a command that has been refused.
_OUTDATED = "outdated:"  # This begins the key of a memory that the model was told to correct.


def session_of(caller: Actor, agent: Agent, event: Event) -> LoadSession:
    """Return the conversation's load session for the agent, and open one if there is none.

    A session that a person undid stays ended, so that compaction is no way round Undo.
    """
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
    """Return the keys of the documents that this conversation or subagent has been given."""
    return set(_given_to(caller, agent, event).values_list("key", flat=True))


def forget_given(caller: Actor, agent: Agent, event: Event) -> None:
    """Forget which documents this conversation or subagent was given, so they can come again.

    Refusals stay, because a refused command was promised that it would pass. So do requests to
    correct a memory, since each costs a call of the model.
    """
    given = _given_to(caller, agent, event)
    given.exclude(key__startswith=_STOP).exclude(key__startswith=_OUTDATED).delete()


def given_load(session: LoadSession) -> Digests:
    """Return the digests of the load that the session last got, or {} if it has none."""
    return GivenLoad.objects.filter(session=session).values_list("digests", flat=True).first() or {}


def note_load(session: LoadSession, digests: Digests) -> None:
    """Record the digests of the load that the session now holds."""
    GivenLoad.objects.update_or_create(session=session, defaults={"digests": digests})


def note_lost_load(caller: Actor, agent: Agent, event: Event) -> None:
    """Record that the conversation no longer holds its load.

    A subagent's event records nothing, because its parent still has the load.
    """
    if event.conversation and not event.listener:
        note_load(session_of(caller, agent, event), {})


def has_lost_load(caller: Actor, agent: Agent, event: Event) -> bool:
    """Say whether the conversation lost its load and has not been given another."""
    return GivenLoad.objects.filter(**_in_conversation(caller, agent, event), digests={}).exists()


def claim(session: LoadSession, event: Event, documents: Sequence[Revisioned]) -> set[str]:
    """Record the documents as given, and return the keys of those that were not given before."""
    return _claim_keys(session, event, map(key_of, documents))


def claim_stops(
    session: LoadSession, event: Event, guarded: Sequence[tuple[Memory, str]]
) -> list[Memory]:
    """Record that each memory stopped its command, and return those that had not done so before."""
    by_key = {}
    for memory, command in guarded:
        by_key[_STOP + _digest(f"{session.pk} {memory.pk} {command}")] = memory
    claimed = _claim_keys(session, event, by_key)
    return list(dict.fromkeys(memory for key, memory in by_key.items() if key in claimed))


def claim_outdated(session: LoadSession, event: Event, names: dict[int, str]) -> list[str]:
    """Record that the model is told of these memories, and return the names that are new."""
    by_key = {f"{_OUTDATED}{pk}": name for pk, name in names.items()}
    return sorted(by_key[key] for key in _claim_keys(session, event, by_key))


def _claim_keys(session: LoadSession, event: Event, keys: Iterable[str]) -> set[str]:
    """Record the keys, and return those that are new.

    The hooks of parallel tool calls race for the same keys, and only one gets each.
    """
    listener = _digest(event.listener)
    claimed = set()
    with transaction.atomic():
        for key in sorted(keys):
            _, is_new = Given.objects.get_or_create(session=session, listener=listener, key=key)
            if is_new:
                claimed.add(key)
    return claimed


def _given_to(caller: Actor, agent: Agent, event: Event) -> QuerySet[Given]:
    """Return the rows that record what this conversation or subagent has been given."""
    return Given.objects.filter(
        **_in_conversation(caller, agent, event), listener=_digest(event.listener)
    )


def _in_conversation(caller: Actor, agent: Agent, event: Event) -> dict[str, object]:
    """Return the filter arguments that select rows of the conversation's load session."""
    return {
        "session__agent": agent,
        "session__user": caller.user_id,
        "session__conversation": _digest(event.conversation),
    }


def _digest(identifier: str) -> str:
    return hashlib.sha256(identifier.encode(errors="replace")).hexdigest()[:32]
