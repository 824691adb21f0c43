"""Finds, filters and sorts memories for the Memory tab and recall, and finds near copies."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Coalesce
from rapidfuzz import fuzz, process

from onmyradar.agents import access, proposals
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor, writer_group
from onmyradar.core.queries import compiled
from onmyradar.memories import proposed, reading
from onmyradar.memories.models import Link, Memory, MemoryType, subjects_of
from onmyradar.memories.proposed import Overlay
from onmyradar.search import closest, index, near_copies, ranking
from onmyradar.search.corpus import Corpus

_TYPE_RANK = Case(*(When(type=type, then=rank) for rank, type in enumerate(MemoryType.values)))
_NEWEST = ("-changed_at", "name")
USES = Coalesce("use__recalls", 0) + Coalesce("use__arrivals", 0)
_SORTS = {
    "name": ("name",),
    "type": (_TYPE_RANK, *_NEWEST),
    "size": ("-size", *_NEWEST),
    "use": (USES.desc(), *_NEWEST),
}
_MARKS = {
    "pinned": Q(pinned=True),
    "suspect": ~Q(suspect=""),
    "missing-file": Q(missing_file=True),
    "code-changed": Q(code_changed=True),
    "from-branch": ~Q(from_branch=""),
    "unused": Q(use=None, pinned=False),  # Every session reads a pinned memory.
}
_SHORT_BYTES = 80
_TEXTS_COMPARED = 5
_TELLING_CHARS = 30  # Shorter texts are alike by chance, so their names must be alike too.
_LIKE_NAMES = 70  # These two are similarity scores out of 100.
_LIKE_TEXTS = 75
_DIGITS = re.compile(r"\d+")


class Found(NamedTuple):
    memories: list[Memory]
    total: int


class _Short(NamedTuple):
    pk: int
    name: str
    description: str
    body: str


def find(
    actor: Actor,
    agent: Agent,
    *,
    query: str = "",
    type: str = "",
    writer: str = "",
    sort: str = "",
    mark: str = "",
) -> list[int]:
    """Return the ids of the agent's memories that match the query and the filters.

    Without a `sort`, the best match comes first, or the newest if there is no query.
    """
    access.require(actor, agent, Right.READ_MEMORY)
    ranked = None
    if query.strip():
        ranked = index.ids_in(ranking.rank(query, Corpus(memories_of=[agent.pk])), Memory.noun)
    if ranked is not None and sort not in _SORTS and not (type or writer or mark):
        return ranked
    memories = reading.memories_in(agent)
    if type:
        memories = memories.filter(type=type)
    memories = memories.filter(_MARKS.get(mark, Q()), **writer_group(writer))
    listed = memories.order_by(*_SORTS.get(sort, _NEWEST)).values_list("pk", flat=True)
    if ranked is None:
        return list(listed)
    matching = set(ranked).intersection(listed)
    order = listed if sort in _SORTS else ranked
    return [pk for pk in order if pk in matching]


def find_among(sources: Sequence[Access], *, query: str, page: slice, type: str = "") -> Found:
    """Return one page of what matches in several agents' memory, in one ranking."""
    overlay = proposed.overlay_for(sources)
    if query.strip():
        agent_ids = [source.agent.pk for source in sources if source.reads_memory]
        keys = ranking.rank(query, Corpus(memories_of=agent_ids, scopes=overlay.scopes))
        if type:
            of_type = set(_newest_keys(sources, overlay, type))
            keys = [key for key in keys if key in of_type]
    else:
        keys = _newest_keys(sources, overlay, type)
    keys = overlay.seen(keys)
    return Found(fetch_among(sources, list(map(proposed.id_of, keys[page]))), len(keys))


def _newest_keys(sources: Sequence[Access], overlay: Overlay, type: str) -> list[str]:
    """Return the search keys of all the memories of a type, or of any, the newest first."""
    memories = reading.among(sources)
    if type:
        memories = memories.filter(type=type)
    own = [key for key, its_type in overlay.types.items() if type in ("", its_type)]
    live = memories.order_by(*_NEWEST).values_list("pk", flat=True)
    return [*sorted(own, key=proposed.id_of), *map(proposed.key_of, live)]


def closest_to(actor: Actor, agent: Agent, memory: Memory) -> list[Memory]:
    """Return the one or two memories that are closest to a new one, of those the actor sees."""
    rights = access.require(actor, agent, Right.READ_MEMORY)
    scopes = [index.memories_scope(agent.pk)]
    if proposals.are_seen_by(actor, agent):
        scopes.append(proposals.search_scope(agent.pk, actor.user_id))

    def fetch_seen(keys: list[str]) -> list[Memory]:
        return fetch_among([rights], list(map(proposed.id_of, keys)))

    others = closest.find(memory.proposal or memory, scopes, fetch_seen)
    if not others and memory.size <= _SHORT_BYTES:
        short = _Short(memory.pk, memory.name, memory.description, memory.body)
        if alike := _spelt_alike(short, _short_ones(agent.pk)):
            return fetch_among([rights], [alike])
    return others


def near_duplicates(agent: Agent) -> list[tuple[int, int]]:
    """Return the ids of similar memories in pairs, closest first. The caller has checked access."""
    short = _short_ones(agent.pk)
    pairs = near_copies.pairs(agent.pk)
    for one in short:
        if other := _spelt_alike(one, short):
            pairs.append((min(one.pk, other), max(one.pk, other)))
    return _unlinked(list(dict.fromkeys(pairs)))


def _short_ones(agent_id: int) -> dict[_Short, str]:
    """Return the agent's very short memories, each with the text to compare it by."""
    memories = Memory.objects.filter(agent=agent_id, deleted_at=None, size__lte=_SHORT_BYTES)
    shorts = map(_Short._make, memories.order_by("pk").values_list(*_Short._fields))
    return {short: _text_of(short) for short in shorts}


def _spelt_alike(one: _Short, others: dict[_Short, str]) -> int | None:
    """Return the id of another short memory that is spelt much the same, or None.

    It compares letters, since `use npm` and `use pnpm` have too few words to compare.
    """
    like = process.extract(
        _text_of(one), others, scorer=fuzz.ratio, limit=_TEXTS_COMPARED, score_cutoff=_LIKE_TEXTS
    )
    for text, _, other in like:
        # Names such as `step-1` and `step-2` make a series, whose members are meant to be alike.
        is_series = _DIGITS.sub("", other.name) == _DIGITS.sub("", one.name)
        if not is_series and (
            len(text) >= _TELLING_CHARS or fuzz.ratio(one.name, other.name) >= _LIKE_NAMES
        ):
            return other.pk
    return None


def _text_of(short: _Short) -> str:
    return (short.body or short.description).lower()


def _unlinked(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the pairs in which neither memory links to the other.

    A link makes two texts share words, and shows that the writer knew of both.
    """
    ids = {pk for pair in pairs for pk in pair}
    names = dict(Memory.objects.filter(pk__in=ids).values_list("pk", "name"))
    linked = set(Link.objects.filter(memory__in=ids).values_list("memory", "slug"))
    return [(a, b) for a, b in pairs if not linked & {(a, names.get(b)), (b, names.get(a))}]


def fetch(memories: QuerySet[Memory], ids: Sequence[int]) -> list[Memory]:
    """Return the memories that have these ids, in the same order."""
    found = memories.in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def fetch_among(sources: Sequence[Access], ids: Sequence[int]) -> list[Memory]:
    """Return the sources' memories that have these ids, in the same order."""
    readable = {source.agent.pk: source.agent for source in sources if source.reads_memory}
    found = {memory.pk: memory for memory in _live(list(ids)) if memory.agent_id in readable}
    found = proposed.fetch(sources, ids, found)
    memories = [found[pk] for pk in ids if pk in found]
    for memory in memories:
        memory.agent = readable[memory.agent_id]
    subjects = subjects_of([memory.pk for memory in memories if memory.may_be_about_another])
    for memory in memories:
        memory.about = subjects.get(memory.pk, "")
    return memories


@compiled
def _live(ids: list[int]) -> QuerySet[Memory]:
    return Memory.objects.filter(pk__in=ids, deleted_at=None)
