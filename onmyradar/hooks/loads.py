"""The load as a hook gives it: at the start, after compaction, on resuming, and to a subagent."""

from collections.abc import Callable
from typing import NamedTuple

from onmyradar.agents import also_reads
from onmyradar.agents.access import Access
from onmyradar.agents.models import LoadSession
from onmyradar.context import fitting, load, sections, short_load
from onmyradar.context.load import Load
from onmyradar.context.quoting import quote
from onmyradar.context.sections import Section
from onmyradar.core import limits
from onmyradar.hooks import conversations
from onmyradar.hooks.events import Event
from onmyradar.memories import reading

_IN_THIS_SESSION = "Read the rest with agent_recall and get_agent_brief, in this session."


class Prepared(NamedTuple):
    load: Load
    parts: list[str]  # None are left when a resumed conversation has it all.


def whole(rights: Access, session: LoadSession, event: Event) -> Prepared:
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

    return _fitted(within, session, event, f"the load of {rights.agent}")


def what_changed(rights: Access, session: LoadSession, event: Event) -> Prepared:
    """A conversation that never had the load, or has lost it, gets the whole."""
    prepared = whole(rights, session, event)
    given = conversations.given_load(session)
    if not given:
        return prepared
    changed = sections.changed_since(given, sections.of_load(prepared.load))
    if not changed:
        return Prepared(prepared.load, [])
    parts = _in_parts(changed, session, event, f"what has changed in the load of {rights.agent}")
    return Prepared(prepared.load, parts) if len(parts) <= event.part_count else prepared


def for_subagent(rights: Access, session: LoadSession, event: Event) -> Prepared:
    budget = fitting.clean_budget(event.budget)

    def within(room: int) -> Load:
        return load.standing_rules(rights, budget=max(min(budget, room), limits.BUDGET_MIN))

    return _fitted(within, session, event, f"the standing rules of {rights.agent}")


def note_as_given(rights: Access, session: LoadSession, event: Event, given: Load) -> None:
    text = given.within_budget
    pinned = reading.among(also_reads.with_own(rights)).filter(pinned=True)
    conversations.claim(
        session, event, [memory for memory in pinned if memory.body and quote(memory.body) in text]
    )
    if event.conversation and event.kind != "subagent":
        conversations.note_load(session, sections.digests_of(sections.of_load(given)))


def _fitted(
    within: Callable[[int], Load], session: LoadSession, event: Event, subject: str
) -> Prepared:
    """Parts repeat their headings and end between entries, so how much they hold is found by trying."""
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
    return sections.in_parts(
        held, session_id=session.pk, subject=subject, size=event.room, width=event.width
    )
