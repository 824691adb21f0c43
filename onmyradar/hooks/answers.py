"""The text that a hook's event gets. A prompt is matched and dropped: nothing here stores or logs it."""

import time
from collections.abc import Callable

from onmyradar.agents import access, agents, remotes
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden
from onmyradar.hooks import conversations, loads, notes
from onmyradar.hooks.events import Event
from onmyradar.memories import recalls


def to(caller: Actor, event: Event) -> list[str]:
    """Return the answer in at most `event.part_count` parts, and none if there is nothing to say."""
    began = time.monotonic()

    def is_late() -> bool:
        """What the hook no longer waits for must not count as given."""
        return event.seconds is not None and time.monotonic() - began > event.seconds

    if not event.agent:
        return []
    rights = access.require(caller, agents.get(caller, event.agent)).passed_along()
    if event.unrecorded_remote is not None and (
        why := remotes.why_not_followed(rights, event.unrecorded_remote)
    ):
        raise Forbidden(why)
    if event.is_fresh or event.kind == "compact":
        conversations.forget_given(caller, rights.agent, event)
    if event.kind == "compact":
        conversations.note_lost_load(caller, rights.agent, event)
        return []
    if event.kind not in ("prompt", "file"):
        return _load(rights, event, is_late)
    if event.can_load and conversations.has_lost_load(caller, rights.agent, event):
        return _load(rights, event, is_late) or _notes(rights, event, is_late)
    return _notes(rights, event, is_late)


def _load(rights: Access, event: Event, is_late: Callable[[], bool]) -> list[str]:
    session = conversations.session_of(rights.actor, rights.agent, event)
    prepared = _prepare(rights, session, event)
    if is_late():
        if event.kind == "start":
            conversations.note_lost_load(rights.actor, rights.agent, event)
        return []
    loads.note_as_given(rights, session, event, prepared.load)
    return prepared.parts


def _prepare(rights: Access, session: LoadSession, event: Event) -> loads.Prepared:
    if event.kind == "resume":
        return loads.what_changed(rights, session, event)
    if event.kind == "subagent" and not event.is_own_agent:
        return loads.for_subagent(rights, session, event)
    return loads.whole(rights, session, event)


def _notes(rights: Access, event: Event, is_late: Callable[[], bool]) -> list[str]:
    found = (
        notes.for_prompt(rights, event.prompt)
        if event.kind == "prompt"
        else notes.for_files(rights, event.paths)
    )
    if is_late() or not found.documents:
        return []
    found = found.but(conversations.already_given(rights.actor, rights.agent, event))
    if not found.documents:
        return []
    session = conversations.session_of(rights.actor, rights.agent, event)
    found = found.keeping(conversations.claim(session, event, found.documents))
    recalls.note_given([memory for memory, _ in found.memories])
    return [found.text("" if session.ended_at else session.pk)] if found.documents else []
