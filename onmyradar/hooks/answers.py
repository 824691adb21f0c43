"""Decide what text a hook's event gets.

Prompts, commands and their output are only matched. Nothing here stores or logs them.
"""

import time
from collections.abc import Callable

from onmyradar.agents import access, agents, remotes, sessions
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden
from onmyradar.hooks import conversations, loads, notes, saving, stops
from onmyradar.hooks.events import Event
from onmyradar.memories import deliveries


def text_for(caller: Actor, event: Event) -> list[str]:
    """Return the text for the hook to print, in at most `event.part_count` parts.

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
    if event.kind in ("start", "resume", "subagent"):
        return _give_load(rights, event, is_late)
    return [part for part in _during_a_turn(rights, event, is_late) if part]


def _during_a_turn(rights: Access, event: Event, is_late: Callable[[], bool]) -> list[str]:
    """Answer a prompt, a tool's event or the end of a turn."""
    if event.kind == "end":
        return [saving.question(rights, event, is_late)]
    reminder = ""
    if event.kind == "prompt":
        reminder = saving.note_prompt(rights, event)
    elif event.kind != "command":
        saving.note_work(rights, event)
    elif reason := stops.reason_to_stop(rights, event, is_late):
        return [reason]
    has_lost_load = event.can_load and conversations.has_lost_load(
        rights.actor, rights.agent, event
    )
    if has_lost_load and (load := _give_load(rights, event, is_late)):
        return load
    texts = [_give_notes(rights, event, found, is_late) for found in _find_notes(rights, event)]
    return ["\n\n".join(filter(None, [*texts, reminder]))]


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


def _find_notes(rights: Access, event: Event) -> list[notes.Notes]:
    """Return the notes for each thing that the event tells of."""
    found = []
    if event.kind == "prompt":
        found.append(notes.for_prompt(rights, event.prompt))
    if event.output and "failure" not in event.left_out:
        found.append(notes.for_failure(rights, event.output, event.command))
    if event.command and "command" not in event.left_out:
        found.append(notes.for_command(rights, event.command))
    if event.paths:
        found.append(notes.for_files(rights, event.paths, event.root))
    return found


def _give_notes(
    rights: Access, event: Event, found: notes.Notes, is_late: Callable[[], bool]
) -> str:
    """Return those of the notes that the conversation lacks, and record them as given."""
    if is_late() or not found.documents:
        return ""
    found = found.not_yet_given(conversations.already_given(rights.actor, rights.agent, event))
    if not found.documents:
        return ""
    session = conversations.session_of(rights.actor, rights.agent, event)
    found = found.keeping(conversations.claim(session, event, found.documents))
    given = [note.memory for note in found.memories]
    deliveries.note(sessions.inside(rights.actor, session), given, found.moment)
    if not found.documents:
        return ""
    open_session_id = "" if session.ended_at else session.pk
    return found.text(open_session_id)
