"""Decide what text a hook's event gets.

The user's prompt is only matched against memories. Nothing here stores or logs it.
"""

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


def text_for(caller: Actor, event: Event) -> list[str]:
    """Return the text for the hook to print, in at most `event.part_count` parts.

    A prompt or a file gets related notes, a compaction gets nothing, and other events get a load.
    The list is empty if there is nothing to say.
    """
    began = time.monotonic()

    def is_late() -> bool:
        """Say whether the hook has stopped waiting, so that nothing may count as given."""
        return event.seconds is not None and time.monotonic() - began > event.seconds

    if not event.agent:
        return []
    rights = access.require(caller, agents.get(caller, event.agent)).passed_along()
    if event.unrecorded_remote is not None:
        reason = remotes.why_not_followed(rights, event.unrecorded_remote)
        if reason:
            raise Forbidden(reason)
    if event.is_fresh or event.kind == "compact":
        conversations.forget_given(caller, rights.agent, event)
    if event.kind == "compact":
        conversations.note_lost_load(caller, rights.agent, event)
        return []
    if event.kind not in ("prompt", "file"):
        return _give_load(rights, event, is_late)
    if event.can_load and conversations.has_lost_load(caller, rights.agent, event):
        return _give_load(rights, event, is_late) or _give_notes(rights, event, is_late)
    return _give_notes(rights, event, is_late)


def _give_load(rights: Access, event: Event, is_late: Callable[[], bool]) -> list[str]:
    """Return the parts of the load and record it as given. Return none if it is too late."""
    session = conversations.session_of(rights.actor, rights.agent, event)
    prepared = _prepare_load(rights, session, event)
    if is_late():
        if event.kind == "start":
            conversations.note_lost_load(rights.actor, rights.agent, event)
        return []
    loads.note_as_given(rights, session, event, prepared.load)
    return prepared.parts


def _prepare_load(rights: Access, session: LoadSession, event: Event) -> loads.Prepared:
    """Build the kind of load that the event calls for."""
    if event.kind == "resume":
        return loads.what_changed(rights, session, event)
    if event.kind == "subagent" and not event.is_own_agent:
        return loads.for_subagent(rights, session, event)
    return loads.whole(rights, session, event)


def _give_notes(rights: Access, event: Event, is_late: Callable[[], bool]) -> list[str]:
    """Return the related notes that the conversation lacks, and record them as given."""
    if event.kind == "prompt":
        found = notes.for_prompt(rights, event.prompt)
    else:
        found = notes.for_files(rights, event.paths)
    if is_late() or not found.documents:
        return []
    found = found.not_yet_given(conversations.already_given(rights.actor, rights.agent, event))
    if not found.documents:
        return []
    session = conversations.session_of(rights.actor, rights.agent, event)
    found = found.keeping(conversations.claim(session, event, found.documents))
    recalls.note_given([memory for memory, _ in found.memories])
    if not found.documents:
        return []
    open_session_id = "" if session.ended_at else session.pk
    return [found.text(open_session_id)]
