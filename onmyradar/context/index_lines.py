"""Read all that a load or a list needs of an agent's memories, without their bodies."""

from collections.abc import Collection, Iterable, Iterator
from itertools import starmap
from operator import attrgetter
from typing import Any, NamedTuple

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
        current = _current_lines(agent, cache.last_value(cached_as, scope))
        lines = current.in_load_order
        descriptions = map(attrgetter("description"), lines)
        size = _LINE_BYTES * len(lines) + _BYTES_PER_LETTER * sum(map(len, descriptions))
        yield scope, current, size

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
    touched = {name for each in summaries for name in (each.name, each.replaces)}
    live = {line.name: line for line in lines if line.name in touched}
    hidden_ids = {line.pk for line in live.values() if not line.pinned}
    added = []
    for each in summaries:
        approved = live.get(each.name)
        if each.forgets or (approved and approved.pinned):
            continue
        line = IndexLine(
            name=each.name,
            type=each.type,
            revision=each.seen_revision,
            description=each.description,
            writer=each.writer,
            changed_at=each.changed_at,
            pinned=False,
            from_owner=bool(approved and approved.from_owner),
            suspect=each.suspect,
            until=each.until,
            pk=-each.pk,
            is_proposed=True,
        )
        added.append(line)
    return fitting.unexpired(fitting.with_changes(lines, hidden_ids, added))


def read(memories: QuerySet[Memory]) -> list[IndexLine]:
    """Return an index line for each of these memories, read from the database."""
    return _with_subjects(list(starmap(IndexLine, memories.values_list(*_COLUMNS))))


def _current_lines(agent: Agent, earlier: _Cached | None) -> _Cached:
    """Return the agent's lines. Read only those that differ from `earlier`, if they are few."""
    if not earlier:
        return _all_lines(agent)
    texts = _texts(agent.pk)
    changed = [text for text in texts if hash(text) not in earlier.by_hash]
    if len(changed) > _MOST_READ_BY_ID:
        return _all_lines(agent)
    by_hash = earlier.by_hash.copy()
    outdated_ids = {by_hash.pop(old).pk for old in by_hash.keys() - map(hash, texts)}
    added = {}
    if changed:
        added = _by_hash(_rows(agent.pk, [int(text.partition("|")[0]) for text in changed]))
    lines = fitting.with_changes(earlier.in_load_order, outdated_ids, added.values())
    return _Cached(lines, by_hash | added)


def _all_lines(agent: Agent) -> _Cached:
    by_hash = _by_hash(reading.memories_in(agent).values_list(_AS_ONE_TEXT, *_COLUMNS))
    return _Cached(fitting.in_load_order(by_hash.values()), by_hash)


@compiled
def _texts(agent_id: int) -> QuerySet[Memory, str]:
    return reading.memories_in(agent_id).values_list(_AS_ONE_TEXT, flat=True)


@compiled
def _rows(agent_id: int, ids: list[int]) -> QuerySet[Memory, tuple[Any, ...]]:
    return reading.memories_in(agent_id).filter(pk__in=ids).values_list(_AS_ONE_TEXT, *_COLUMNS)


def _by_hash(rows: Iterable[tuple[Any, ...]]) -> dict[int, IndexLine]:
    hashes = []
    lines = []
    for text, *columns in rows:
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
