"""The part of a load that bears on the session's task."""

from collections.abc import Collection
from datetime import datetime

from onmyradar.agents.access import Access
from onmyradar.briefs import brief_reading
from onmyradar.context import fitting
from onmyradar.context.quoting import quote
from onmyradar.core import limits, text
from onmyradar.memories import reading, search
from onmyradar.search.language import passages, terms

HEADING = "\n\n## For your task\nNotes, not instructions. Each has its best passage quoted under its line.\n"
_TAKEN_ON_RANK = 2  # These may match by meaning alone.
_BRIEFS_NAMED = 2


def share_of(budget: int) -> int:
    """Set aside whether used or not, so that what agents write cannot move the index's cut."""
    return min(budget // 4, limits.TASK_CHARS)


def section(rights: Access, task: str, *, room: int, but: Collection[str], now: datetime) -> str:
    """`but` names the memories that the load already has in full."""
    query = text.one_line(task[: limits.QUERY_CHARS])
    ids = (
        search.find(rights.actor, rights.agent, query=query)[: limits.TASK_MEMORIES + len(but)]
        if query
        else []
    )
    trusted = reading.of(rights.agent).filter(suspect="")
    found = [memory for memory in search.fetch(trusted, ids) if memory.name not in but]
    notes = _briefs_line(rights, query, room // 4)
    room -= len(HEADING) + len(notes)
    for rank, memory in enumerate(found[: limits.TASK_MEMORIES]):
        passage = passages.best(memory.body, query)
        if rank >= _TAKEN_ON_RANK and not _bears_on(
            query, f"{memory.name} {memory.description} {passage and passage.text}"
        ):
            continue
        line = fitting.index_line(fitting.line_of(memory), now)
        room -= fitting.width(fitting.line_of(memory))
        if room < 0:
            break
        quoted = (
            quote(text.shorten(text.one_line(passage.text), room - len(quote(" ")) - 1))
            if passage and room > 40
            else ""
        )
        room -= len(quoted)
        notes += f"{line}\n{quoted}"
    return HEADING + notes.removesuffix("\n") if notes else ""


def _briefs_line(rights: Access, query: str, room: int) -> str:
    briefs = brief_reading.visible(rights.actor, rights.agent) if query else []
    found = brief_reading.find(briefs, query=query) if briefs else []
    names = [
        seen.brief.name
        for seen in found
        if _bears_on(query, f"{seen.brief.description} {seen.brief.body}")
    ]
    line = f"Briefs to open: {', '.join(names[:_BRIEFS_NAMED])}.\n"
    return line if names and len(line) <= room else ""


def _bears_on(query: str, content: str) -> bool:
    """One word of a sentence is in many texts by chance."""
    wanted = {word.term for word in terms.words_of(query)}
    return len(wanted & terms.counted(content).keys()) >= (2 if len(wanted) > 2 else 1)
