"""Build the load that a hook gives at the start, after compaction, on resuming or to a subagent."""

from collections.abc import Callable
from typing import NamedTuple

from onmyradar.agents import also_reads
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession
from onmyradar.context import fitting, load, rejections, sections, short_load
from onmyradar.context.load import Load
from onmyradar.context.quoting import quote
from onmyradar.context.sections import Section
from onmyradar.core import limits
from onmyradar.hooks import conversations
from onmyradar.hooks.events import Event
from onmyradar.memories import reading

_IN_THIS_SESSION = "Read the rest with agent_recall and get_agent_brief, in this session."


class Prepared(NamedTuple):
    """This holds a load and the pieces of text in which the hook delivers it."""

    load: Load
    parts: list[str]  # This is empty when a resumed conversation already has everything.


def whole(rights: Access, session: LoadSession, event: Event) -> Prepared:
    """Return the agent's full load, shortened to what the client keeps."""

    def within(room: int) -> Load:
        return short_load.fit(
            rights.actor,
            rights.agent,
            max_chars=room,
            budget=event.budget,
            briefs=event.briefs,
            width=event.width,
            way_on=_IN_THIS_SESSION if event.conversation else "",
        )

    return _shrink_to_fit(within, session, event, f"the load of {rights.agent}")


def what_changed(rights: Access, session: LoadSession, event: Event) -> Prepared:
    """Return only the sections of the load that changed since the conversation got it.

    The whole load is returned if the conversation holds none, or if the changes do not fit.
    """
    prepared = whole(rights, session, event)
    given = conversations.given_load(session)
    if not given:
        return prepared
    changed = sections.changed_since(given, sections.of_load(prepared.load))
    if not changed:
        return Prepared(prepared.load, [])
    parts = _in_parts(changed, session, event, f"what has changed in the load of {rights.agent}")
    if len(parts) <= event.part_count:
        return Prepared(prepared.load, parts)
    return prepared


def for_subagent(rights: Access, session: LoadSession, event: Event) -> Prepared:
    """Return a load of only the agent's standing rules, which is what a subagent gets."""
    budget = fitting.clean_budget(event.budget)

    def within(room: int) -> Load:
        return load.standing_rules(rights, budget=max(min(budget, room), limits.BUDGET_MIN))

    return _shrink_to_fit(within, session, event, f"the standing rules of {rights.agent}")


def note_as_given(rights: Access, session: LoadSession, event: Event, given: Load) -> None:
    """Record which pinned memories the load quoted, so that no later note repeats them.

    For a conversation, also record the load's digests, which `what_changed` compares.
    """
    text = given.within_budget
    pinned = reading.among(also_reads.with_own(rights)).filter(pinned=True)
    quoted = [memory for memory in pinned if memory.body and quote(memory.body) in text]
    conversations.claim(session, event, quoted)
    rejections.note_told(given.rejected_ids)
    if event.conversation and event.kind != "subagent":
        conversations.note_load(session, sections.digests_of(sections.of_load(given)))


def _shrink_to_fit(
    within: Callable[[int], Load], session: LoadSession, event: Event, subject: str
) -> Prepared:
    """Call `within` with less and less room until its load fits in the event's parts.

    Parts repeat their headings and end between entries, so only trying shows how much they hold.
    """
    room = event.room * event.part_count
    while True:
        fitted = within(room)
        text = fitted.text(session.pk)
        if event.width(text) <= event.room:
            return Prepared(fitted, [text])
        parts = _in_parts(sections.of_load(fitted), session, event, subject)
        if len(parts) <= event.part_count:
            return Prepared(fitted, parts)
        room = room * 9 // 10


def _in_parts(held: list[Section], session: LoadSession, event: Event, subject: str) -> list[str]:
    """Split the sections into texts that each fit in one part of the hook's answer."""
    return sections.in_parts(
        held, session_id=session.pk, subject=subject, size=event.room, width=event.width
    )
