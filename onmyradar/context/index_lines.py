"""Reads all that a load or a list needs of an agent's memories, without their bodies."""

import sys
from collections.abc import Collection, Iterator
from itertools import starmap

from django.db.models import QuerySet

from onmyradar.agents.models import Agent
from onmyradar.context import fitting
from onmyradar.context.fitting import IndexLine
from onmyradar.memories import reading
from onmyradar.memories.models import Memory, MemoryType, subjects_of
from onmyradar.search import cache
from onmyradar.search.index import memories_scope

_LINE_BYTES = 450  # A line takes about this much in memory, without its description.
_COLUMNS = IndexLine._fields[: IndexLine._fields.index("about")]


def in_load_order(agent: Agent) -> list[IndexLine]:
    """Return the index lines of the agent's memories in load order, from this worker's cache.

    The caller has checked access, and must not change the list.
    """
    scope = memories_scope(agent.pk)

    def read_anew(_: Collection[str]) -> Iterator[cache.Read[list[IndexLine]]]:
        lines = fitting.in_load_order(read(reading.memories_in(agent)))
        yield scope, lines, sum(_LINE_BYTES + sys.getsizeof(line.description) for line in lines)

    # Whom a memory is about depends on who owns the agent.
    [lines] = cache.values_for(("lines", agent.owner_id), [scope], read_anew)
    return lines


def read(memories: QuerySet[Memory]) -> list[IndexLine]:
    """Return an index line for each of these memories, read from the database."""
    lines = {line.pk: line for line in starmap(IndexLine, memories.values_list(*_COLUMNS))}
    about_people = [line.pk for line in lines.values() if line.type == MemoryType.USER]
    for pk, username in subjects_of(about_people).items():
        lines[pk] = lines[pk]._replace(about=username)
    return list(lines.values())
