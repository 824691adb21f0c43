"""Read all that a load or a list needs of an agent's memories, without their bodies."""

from collections.abc import Collection, Iterator
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Func, QuerySet, TextField, Value

from onmyradar.agents.models import Agent
from onmyradar.context import fitting
from onmyradar.context.fitting import IndexLine
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.memories import proposed, reading
from onmyradar.memories.models import Memory, MemoryType, subjects_of
from onmyradar.search import cache
from onmyradar.search.index import memories_scope

_LINE_BYTES = 600  # A line takes about this much in memory, without its description.
_BYTES_PER_LETTER = 2  # It takes one in English, and up to four in other scripts.
_COLUMNS = IndexLine._fields[: IndexLine._fields.index("about")]
_MOST_READ_BY_ID = 200
# The database joins a line's columns into one text, which is far quicker to fetch than the line.
# The description comes last, or each join would copy it.
_AS_ONE_TEXT = Func(
    "pk",
    Value("|"),
    *[column for column in _COLUMNS if column not in ("pk", "description")],
    "description",
    template="%(expressions)s",
    arg_joiner=" || ",
    output_field=TextField(),
)


class _Cached(NamedTuple):
    in_load_order: list[IndexLine]
    by_hash: dict[int, IndexLine]  # The key is the hash of the line's `_AS_ONE_TEXT`.


def in_load_order(agent: Agent) -> list[IndexLine]:
    """Return the index lines of the agent's memories in load order, from this worker's cache.

    The caller has checked access, and must not change the list.
    """
    scope = memories_scope(agent.pk)
    cached_as = ("lines", agent.owner_id)  # Whom a memory is about depends on who owns the agent.

    def bring_up_to_date(_: Collection[str]) -> Iterator[cache.Read[_Cached]]:
        earlier = cache.last_value(cached_as, scope)
        by_hash = _current_lines(agent, earlier.by_hash if earlier else {})
        lines = fitting.in_load_order(by_hash.values())
        descriptions = map(attrgetter("description"), lines)
        size = _LINE_BYTES * len(lines) + _BYTES_PER_LETTER * sum(map(len, descriptions))
        yield scope, _Cached(lines, by_hash), size

    [cached] = cache.values_for(cached_as, [scope], bring_up_to_date)
    return cached.in_load_order


def seen_by(actor: Actor, agent: Agent) -> list[IndexLine]:
    """Return the lines for a load, with the actor's own proposals in place of the live ones.

    Expired ones are left out here and not in the cache, which the end of a day does not outdate.
    """
    lines = in_load_order(agent)
    summaries = proposed.summaries(actor, agent)
    if not summaries:
        return fitting.unexpired(lines)
    replaced = {each.replaces for each in summaries}
    by_name = {line.name: line for line in lines if line.pinned or line.name not in replaced}
    for each in summaries:
        live = by_name.pop(each.name, None)
        if live and live.pinned:
            by_name[each.name] = live
        elif not each.forgets:
            by_name[each.name] = IndexLine(
                name=each.name,
                type=each.type,
                revision=each.seen_revision,
                description=each.description,
                writer=each.writer,
                changed_at=each.changed_at,
                pinned=False,
                from_owner=bool(live and live.from_owner),
                suspect=each.suspect,
                until=each.until,
                pk=-each.pk,
                is_proposed=True,
            )
    return fitting.unexpired(by_name.values())


def read(memories: QuerySet[Memory]) -> list[IndexLine]:
    """Return an index line for each of these memories, read from the database."""
    return _with_subjects(list(starmap(IndexLine, memories.values_list(*_COLUMNS))))


def _current_lines(agent: Agent, earlier: dict[int, IndexLine]) -> dict[int, IndexLine]:
    """Return the agent's lines by their hashes. Read only those that differ from `earlier`."""
    memories = reading.memories_in(agent)
    if not earlier:
        return _read_by_hash(memories)
    texts = _texts(agent.pk)
    now = dict(zip(map(hash, texts), texts, strict=True))
    lines = earlier.copy()
    for gone in earlier.keys() - now.keys():
        del lines[gone]
    changed_ids = [int(now[new].partition("|")[0]) for new in now.keys() - earlier.keys()]
    if len(changed_ids) > _MOST_READ_BY_ID:
        return _read_by_hash(memories)
    return lines | _read_by_hash(memories.filter(pk__in=changed_ids))


@compiled
def _texts(agent_id: int) -> QuerySet[Memory, str]:
    return reading.memories_in(agent_id).values_list(_AS_ONE_TEXT, flat=True)


def _read_by_hash(memories: QuerySet[Memory]) -> dict[int, IndexLine]:
    hashes = []
    lines = []
    for text, *columns in memories.values_list(_AS_ONE_TEXT, *_COLUMNS):
        hashes.append(hash(text))
        lines.append(IndexLine(*columns))
    return dict(zip(hashes, _with_subjects(lines), strict=True))


def _with_subjects(lines: list[IndexLine]) -> list[IndexLine]:
    """Fill in whom each `user` memory is about, and return the list."""
    subjects = subjects_of([line.pk for line in lines if line.type == MemoryType.USER])
    for place, line in enumerate(lines):
        if line.pk in subjects:
            lines[place] = line._replace(about=subjects[line.pk])
    return lines
