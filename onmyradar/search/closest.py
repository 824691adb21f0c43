"""Find the document that is closest to one that has just been written.

No likeness tells a contradiction from a neighbour, so there is no threshold, and the writer judges.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from onmyradar.core import text_caches
from onmyradar.core.revisions import Revisioned
from onmyradar.search import embedding_model, index, meaning
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import common_words, terms
from onmyradar.search.models import Embedding
from onmyradar.search.near_copies import UNTELLING
from onmyradar.search.scopes import ScopeIndex, current_indexes
from onmyradar.search.segments import Segment

if TYPE_CHECKING:
    from onmyradar.search.embedder import Embedder, Vector

Document = TypeVar("Document", bound=Revisioned)

_OPENING_CHARS = 300
_HEADING_WEIGHT = 2
_PROBES = 16
_MOST_HOLDERS = 80  # A term that more hold tells little, and takes long to look up.
_SATURATION = 2
_SHORTLIST = 3
_MOST_PENDING = 9
_BEHIND = 0.1  # A cosine that is this far below the best is not worth embedding again.
_NEAR_TIE = 0.05  # The model cannot tell which of two cosines this close is the higher.
_VECTORS_KEPT = 1_000


def find(
    document: Revisioned, scopes: Sequence[str], fetch: Callable[[list[str]], list[Document]]
) -> list[Document]:
    """Return the closest of the scopes' other documents, and the next if it is a near tie.

    They are compared by meaning if the model is loaded, and otherwise by words.
    `fetch` returns, in order, the documents with these keys that the writer may see.
    """
    own_key = index.key_of(document)
    by_words = _by_words(document, own_key, current_indexes(scopes))
    embedder = embedding_model.if_loaded()
    opening = _opening(document)
    if embedder is None or common_words.is_foreign(opening):
        return list(islice(chain.from_iterable(fetch([key]) for key in by_words), 1))
    vector = _vector(embedder, opening)
    corpus = Corpus(scopes=scopes)
    cosines = meaning.about_vector(embedder, vector, corpus)
    nearest = heapq.nlargest(_SHORTLIST, cosines, key=cosines.__getitem__)
    # Stored vectors are of passages, and what was written a moment ago has none. So they only help
    # to make a shortlist, whose openings are then compared.
    keys = [corpus.keys[each] for each in nearest if cosines[each] > cosines[nearest[0]] - _BEHIND]
    pending = _pending(scopes)
    keys += [*pending[:_MOST_PENDING], *filter(pending.__contains__, by_words)]
    shortlist = fetch([key for key in dict.fromkeys(keys) if key != own_key])
    if len(shortlist) < 2:
        return shortlist
    likeness = [float(_vector(embedder, _opening(other)) @ vector) for other in shortlist]
    best = heapq.nlargest(2, range(len(shortlist)), key=likeness.__getitem__)
    return [shortlist[place] for place in best if likeness[place] > likeness[best[0]] - _NEAR_TIE]


@text_caches.cached(_VECTORS_KEPT)
def _vector(embedder: "Embedder", opening: str) -> "Vector":
    """Return the opening's vector. Work on one subject meets the same neighbours again."""
    return embedder.vector(opening)


def _opening(document: Revisioned) -> str:
    return f"{_heading(document)} {document.body[:_OPENING_CHARS]}"


def _heading(document: Revisioned) -> str:
    name, description, *_ = index.texts_of(document)
    return f"{name.replace('-', ' ')}: {description[:_OPENING_CHARS]}."


def _pending(scopes: Sequence[str]) -> list[str]:
    """Return the keys of the entries that have no vectors yet, the newest first."""
    pending = Embedding.objects.filter(model="", entry__scope__in=scopes).order_by("-pk")
    return list(pending.values_list("entry__key", flat=True))


def _by_words(document: Revisioned, own_key: str, indexes: list[ScopeIndex]) -> list[str]:
    """Return the keys of the few entries that share most of the opening's rare terms."""
    segments = [segment for each in indexes for segment in each.segments]
    removed = set[int]().union(*(each.removed for each in indexes))
    total = sum(len(segment.ids) for segment in segments)
    scores = defaultdict[int, float](float)
    for term, stress in _probes(document):
        holders = _few_holders(term, segments)
        worth = stress * math.log(1 + total / max(len(holders), 1))
        for pk, weight in holders:
            scores[pk] += worth * weight / (weight + _SATURATION)
    best = heapq.nlargest(_SHORTLIST + 1, scores.keys() - removed, key=scores.__getitem__)
    keys = [segment.keys[pk] for pk in best for segment in segments if pk in segment.keys]
    return [key for key in keys if key != own_key][:_SHORTLIST]


def _few_holders(term: str, segments: list[Segment]) -> list[tuple[int, int]]:
    """Return the entries that hold the term, with its weights, or none if too many do."""
    holders: list[tuple[int, int]] = []
    for segment in segments:
        # Most segments hold one entry, and a glance at their terms is quicker than a lookup.
        if len(segment.ids) > 1 or term in segment.terms:
            holders += islice(segment.holders(term), _MOST_HOLDERS)
        if len(holders) >= _MOST_HOLDERS:
            return []
    return holders


def _probes(document: Revisioned) -> list[tuple[str, float]]:
    """Return the opening's most stressed terms, each with how much it counts."""
    counts = Counter(terms.counted(document.body[:_OPENING_CHARS]))
    for term, times in terms.counted(_heading(document)).items():
        counts[term] += _HEADING_WEIGHT * times
    telling = [term for term in counts if term not in UNTELLING]
    chosen = heapq.nlargest(_PROBES, telling, key=lambda term: (counts[term], len(term)))
    return [(term, 1 + math.log(counts[term])) for term in chosen]
