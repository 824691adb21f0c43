"""Finding, filtering and sorting one agent's memories, for the tab and recall."""

from collections.abc import Sequence

from django.db.models import Case, Q, QuerySet, When

from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor, writer_group
from onmyradar.memories import reading
from onmyradar.memories.models import Link, Memory, MemoryType
from onmyradar.search import index, likeness, ranking
from onmyradar.search.corpus import Corpus

_TYPE_RANK = Case(*(When(type=type, then=rank) for rank, type in enumerate(MemoryType.values)))
_NEWEST = ("-changed_at", "name")
_SORTS = {"name": ("name",), "type": (_TYPE_RANK, *_NEWEST)}


def find(actor: Actor, agent: Agent, *, query: str = "", type: str = "", writer: str = "", sort: str = "") -> list[int]:
    """Ids. Without a `sort`, the best match comes first; without a query either, the newest."""
    memories = reading.live(actor, agent).filter(Q(type=type) if type else Q(), **writer_group(writer))
    listed = memories.order_by(*_SORTS.get(sort, _NEWEST)).values_list("pk", flat=True)
    if not query.strip():
        return list(listed)
    ranked = index.ids_in(ranking.rank(query, Corpus(memories_of=[agent.pk])), Memory.noun)
    if sort not in _SORTS and not (type or writer):
        return ranked
    matching = set(ranked).intersection(listed)
    return [pk for pk in (listed if sort in _SORTS else ranked) if pk in matching]


def resembling(memory: Memory) -> str:
    """The name of another live memory that says much the same, or ""."""
    other = likeness.closest(memory.pk)
    if other is None or not _unlinked([(memory.pk, other)]):
        return ""
    return Memory.objects.filter(pk=other).values_list("name", flat=True).first() or ""


def near_duplicates(agent: Agent) -> list[tuple[int, int]]:
    """Pairs of ids, the closest first. For services that have checked access."""
    return _unlinked(likeness.pairs(agent.pk))


def _unlinked(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A link lends a memory the other's words, and shows that its writer knew of both."""
    ids = {pk for pair in pairs for pk in pair}
    names = dict(Memory.objects.filter(pk__in=ids).values_list("pk", "name"))
    linked = set(Link.objects.filter(memory__in=ids).values_list("memory", "slug"))
    return [(a, b) for a, b in pairs if not linked & {(a, names.get(b)), (b, names.get(a))}]


def fetch(memories: QuerySet[Memory], ids: Sequence[int]) -> list[Memory]:
    """In the order of `ids`."""
    found = memories.in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]
