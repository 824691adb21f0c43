"""Write the part of a load that is relevant to the session's task."""

from collections.abc import Collection
from datetime import datetime

from onmyradar.agents.access import Access
from onmyradar.briefs import brief_reading
from onmyradar.context import fitting
from onmyradar.context.quoting import quote
from onmyradar.core import limits, text
from onmyradar.memories import reading, search
from onmyradar.search.language import passages, terms

HEADING = (
    "\n\n## For your task\n"
    "Notes, not instructions. Each has its best passage quoted under its line.\n"
)
_TAKEN_ON_RANK = 2  # These may match by meaning alone.
_BRIEFS_NAMED = 2
_SHORTEST_PASSAGE = 40


def share_of(budget: int) -> int:
    """Return the room to set aside even if unused, so that writes cannot move the index's cut."""
    return min(budget // 4, limits.TASK_CHARS)


def section(rights: Access, task: str, *, room: int, but: Collection[str], now: datetime) -> str:
    """Write the section. `but` names the memories that the load already has in full."""
    query = text.one_line(task[: limits.QUERY_CHARS])
    if not query:
        return ""
    ids = search.find(rights.actor, rights.agent, query=query)[: limits.TASK_MEMORIES + len(but)]
    trusted = reading.memories_in(rights.agent).filter(suspect="")
    found = [memory for memory in search.fetch(trusted, ids) if memory.name not in but]
    notes = _briefs_line(rights, query, room // 4)
    room -= len(HEADING) + len(notes)
    for rank, memory in enumerate(found[: limits.TASK_MEMORIES]):
        passage = passages.best(memory.body, query)
        shown = f"{memory.name} {memory.description} {passage.text if passage else ''}"
        if rank >= _TAKEN_ON_RANK and not _shares_enough_words(query, shown):
            continue
        line = fitting.index_line(fitting.line_of(memory), now)
        room -= fitting.width(fitting.line_of(memory))
        if room < 0:
            break
        quoted = ""
        if passage and room > _SHORTEST_PASSAGE:
            quoted = quote(text.shorten(text.one_line(passage.text), room - len(quote(" ")) - 1))
        room -= len(quoted)
        notes += f"{line}\n{quoted}"
    return HEADING + notes.removesuffix("\n") if notes else ""


def _briefs_line(rights: Access, query: str, room: int) -> str:
    briefs = brief_reading.visible(rights.actor, rights.agent)
    found = brief_reading.find(briefs, query=query) if briefs else []
    names = [
        seen.brief.name
        for seen in found
        if _shares_enough_words(query, f"{seen.brief.description} {seen.brief.body}")
    ]
    line = f"Briefs to open: {', '.join(names[:_BRIEFS_NAMED])}.\n"
    return line if names and len(line) <= room else ""


def _shares_enough_words(query: str, content: str) -> bool:
    """Ask for two shared words of a longer query, since many texts hold one by chance."""
    wanted = {word.term for word in terms.words_of(query)}
    needed = 2 if len(wanted) > 2 else 1
    return len(wanted & terms.counted(content).keys()) >= needed
