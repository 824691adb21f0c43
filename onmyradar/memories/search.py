"""Finding, filtering and sorting one agent's memories, for the tab and recall."""

from collections.abc import Sequence

from django.db.models import Case, Q, QuerySet, When

from onmyradar.agents.models import Agent
from onmyradar.core.actors import Actor, writer_group
from onmyradar.memories import reading
from onmyradar.memories.models import Memory, MemoryType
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
    if sort in _SORTS:
        return list(filter(set(ranked).__contains__, listed))
    return list(filter(set(listed).__contains__, ranked)) if type or writer else ranked


def resembling(memory: Memory) -> str:
    """The name of another live memory that says much the same, or ""."""
    other = likeness.closest(memory.pk)
    return (other and Memory.objects.filter(pk=other).values_list("name", flat=True).first()) or ""


def fetch(memories: QuerySet[Memory], ids: Sequence[int]) -> list[Memory]:
    """In the order of `ids`."""
    found = memories.in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]
