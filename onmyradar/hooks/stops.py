"""Refuse a command that a memory guards, the first time that a conversation tries it."""

import shlex
from collections.abc import Callable

from django.utils import timezone

from onmyradar import clients
from onmyradar.agents import also_reads, sessions
from onmyradar.agents.access import Access
from onmyradar.context import fitting
from onmyradar.context.quoting import quote
from onmyradar.context.short_load import CHARACTERS
from onmyradar.core import limits, shell
from onmyradar.hooks import conversations
from onmyradar.hooks.events import Event
from onmyradar.memories import deliveries, stop_first
from onmyradar.memories.models import Memory, Moment


def reason_to_stop(rights: Access, event: Event, is_late: Callable[[], bool]) -> str:
    """Return why the event's command is refused, or "" if it may run.

    Each guarded command is refused once, and not just a memory's first. Otherwise, of two that a
    model starts together, one would run before it has read the reason.
    """
    # Without a conversation, a second try could not be told from the first.
    if not event.conversation or "stop_first" in event.left_out:
        return ""
    sources = also_reads.with_own(rights)
    if not stop_first.guarding(sources, event.command):
        return ""
    guarded = []
    for command in sorted(set(map(shlex.join, shell.commands_in(event.command)))):
        guarded += [(memory, command) for memory in stop_first.guarding(sources, command)]
    session = conversations.session_of(rights.actor, rights.agent, event)
    if is_late():
        return ""
    memories = conversations.claim_stops(session, event, guarded)[: limits.HOOK_MEMORIES]
    if not memories:
        return ""
    conversations.claim(session, event, memories)  # The second try needs no note of them.
    deliveries.note(sessions.inside(rights.actor, session), memories, Moment.STOP)
    return _reason(rights, memories, "" if session.ended_at else session.pk)


def _reason(rights: Access, memories: list[Memory], session_id: str) -> str:
    reason = (
        f"{clients.STOP_OPENING} It has not run. A person asked that you read the note below "
        "first. If the command is still right, run it again unchanged, and it will pass."
    )
    if session_id:
        reason += f" Open a note with agent_recall (session: {session_id})."
    reason += "\n"
    share = (limits.HOOK_NOTES_CHARS - CHARACTERS(reason)) // len(memories)
    for memory in memories:
        line = fitting.index_line(fitting.line_of(memory), timezone.now())
        whole = f"{line}{also_reads.label(memory.agent, loaded=rights.agent)}\n{quote(memory.body)}"
        if CHARACTERS(whole) > share:
            whole = CHARACTERS.opening(whole, share - len("…\n")) + "…\n"
        reason += whole
    return reason.removesuffix("\n")
