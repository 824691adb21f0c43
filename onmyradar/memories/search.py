"""Finding, filtering and sorting memories, for the tab, the sidebar and recall."""

from functools import reduce
from operator import and_, or_

from django.db.models import Case, Func, IntegerField, Q, QuerySet, Value, When

from onmyradar.core import text
from onmyradar.core.actors import writer_group
from onmyradar.core.matching import holds, query_words
from onmyradar.memories.models import Memory, MemoryType

_TYPE_RANK = Case(*(When(type=type, then=rank) for rank, type in enumerate(MemoryType.values)))
_NEWEST = ("-changed_at", "name")
_SORTS = {"name": ("name",), "type": (_TYPE_RANK, *_NEWEST)}
_WEIGHTS = {"name": 4, "description": 3, "full_description": 1, "body": 1}


def find(
    memories: QuerySet[Memory], *, query: str = "", type: str = "", writer: str = "", sort: str = ""
) -> QuerySet[Memory]:
    """Without a `sort`, the best match comes first; without a query either, the newest."""
    memories = memories.filter(Q(type=type) if type else Q(), **writer_group(writer))
    if words := query_words(query):
        memories = _matching(memories, words)
        default = (_score(words).desc(), *_NEWEST)
        return memories.order_by(*_SORTS.get(sort, default))
    return memories.order_by(*_SORTS.get(sort, _NEWEST))


def _matching(memories: QuerySet[Memory], words: list[str]) -> QuerySet[Memory]:
    """Those that hold every word; failing that, those that hold any of the longer ones."""
    held = {word: reduce(or_, (holds(field, word) for field in _WEIGHTS)) for word in words}
    with_all = memories.filter(reduce(and_, held.values()))
    telling = [condition for word, condition in held.items() if len(word) > 3 or not word.isascii()]
    if len(words) == 1 or not telling or with_all.exists():
        return with_all
    return memories.filter(reduce(or_, telling))


def _score(words: list[str]) -> Case:
    hits = (
        Case(When(holds(field, word), then=Value(weight * min(len(word), 8))), default=Value(0))
        for word in words
        for field, weight in _WEIGHTS.items()
    )
    exact_name = When(name=text.slugify(" ".join(words)), then=Value(1_000_000))
    # One flat sum: nested additions overflow SQLite's parser.
    total = Func(*hits, template="(%(expressions)s)", arg_joiner=" + ", output_field=IntegerField())
    return Case(exact_name, default=total)
