"""The text that a hook's event gets. A prompt is matched and dropped: nothing here stores or logs it."""

import time

from onmyradar.agents import access, agents, also_reads
from onmyradar.agents.access import Access
from onmyradar.context import rules, short_load
from onmyradar.context.quoting import quote
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.hooks import conversations, notes
from onmyradar.hooks.events import Event
from onmyradar.memories import reading


def to(caller: Actor, event: Event) -> str:
    """Blank when there is nothing to say."""
    began = time.monotonic()
    rights = access.require(caller, agents.get(caller, event.agent or _only_agent(caller)))
    if event.is_fresh or event.kind == "compact":
        conversations.forget_given(caller, rights.agent, event)
    if event.kind == "start" or event.is_own_agent:
        return _load(rights, event)
    if event.kind == "subagent":
        session = conversations.session_of(caller, rights.agent, event)
        return f"session: {session.pk}\n\n# {rights.agent}\n\n{rules.of(rights)}"
    if event.kind == "compact":
        return ""
    found = notes.for_prompt(rights, event.prompt) if event.kind == "prompt" else notes.for_files(rights, event.paths)
    is_late = event.seconds is not None and time.monotonic() - began > event.seconds
    # What the hook no longer waits for must not count as given.
    return "" if is_late or not found.documents else _give(rights, event, found)


def _only_agent(caller: Actor) -> str:
    found = list(access.listed(caller)[:2])
    if len(found) != 1:
        raise Invalid("Say which agent to load.")
    return str(found[0])


def _load(rights: Access, event: Event) -> str:
    session = conversations.session_of(rights.actor, rights.agent, event)
    loaded = short_load.start(
        rights.actor,
        rights.agent,
        max_chars=limits.HOOK_CHARS - len("\n"),
        budget=event.budget,
        briefs=event.briefs,
        width=short_load.BYTES if event.counts_bytes else short_load.CHARACTERS,
        way_on="Read the rest with agent_recall and get_agent_brief, in this session.",
        session_id=session.pk,
    )
    pinned = reading.among(also_reads.with_own(rights)).filter(pinned=True)
    conversations.claim(session, event, [memory for memory in pinned if memory.body and quote(memory.body) in loaded])
    return loaded


def _give(rights: Access, event: Event, found: notes.Notes) -> str:
    found = found.but(conversations.already_given(rights.actor, rights.agent, event))
    if not found.documents:
        return ""
    session = conversations.session_of(rights.actor, rights.agent, event)
    found = found.keeping(conversations.claim(session, event, found.documents))
    conversations.count_arrivals([memory for memory, _ in found.memories])
    return found.text("" if session.ended_at else session.pk)
