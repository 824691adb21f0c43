"""Rank a corpus for a query, by words and by meaning together."""

import heapq
import math
from collections.abc import Iterable, Mapping
from typing import TypeVar

from onmyradar.core import limits, text
from onmyradar.core.revisions import Revisioned
from onmyradar.search import index, meaning, words
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import terms

Document = TypeVar("Document", bound=Revisioned)

_MEANING_SHARE = 0.6
# A document that shares no word with the query must come this close in meaning.
# By chance, a few words come closer to a text than a sentence does.
_LEAST_COSINE = 0.2
_LEAST_COSINE_OF_FEW_WORDS = 0.32
_FEW_WORDS = 3
_MOST_BY_MEANING_ALONE = 10


def rank(query: str, corpus: Corpus) -> list[str]:
    """Return the keys of the documents that match, best first. An exact name comes before all."""
    text.require_at_most(len(query), limits.QUERY_CHARS, "query")
    query = text.one_line(query)
    scores = words.match(query, corpus)
    if cosines := meaning.match(query, corpus):
        if len(query.split()) > _FEW_WORDS:
            least = _LEAST_COSINE
        else:
            least = _LEAST_COSINE_OF_FEW_WORDS
        scores = _fused(scores, len(corpus.keys), cosines, least)
    scores |= dict.fromkeys(corpus.entries_named(terms.name_key(query)), math.inf)
    return corpus.keys_by_score(scores)


def among(
    query: str, documents: Iterable[Document], older: Iterable[Document] = ()
) -> list[Document]:
    """Search a few briefs or layers that the caller has at hand, and return those that match."""
    current = []
    older = list(older)
    for document in documents:
        if document.is_proposed:  # Its entry has the approved text.
            older.append(document)
        elif document.revision:
            current.append(document)
    by_key = {index.key_of(document): document for document in [*current, *older]}
    return [by_key[key] for key in rank(query, Corpus(documents=current, older=older))]


def _fused(
    by_words: Mapping[int, float], count: int, cosines: Mapping[int, float], least: float
) -> dict[int, float]:
    """Return a weighted sum of the two standard scores for each entry that matches."""
    _, word_spread = _mean_and_spread(by_words.values(), count)
    mean, spread = _mean_and_spread(cosines.values(), len(cosines))
    close = [entry for entry in cosines if cosines[entry] >= least and entry not in by_words]
    closest = heapq.nlargest(_MOST_BY_MEANING_ALONE, close, key=cosines.__getitem__)
    scores = {}
    for entry in [*by_words, *closest]:
        for_words = by_words.get(entry, 0) / word_spread
        # A document that is not embedded yet counts as average in meaning.
        for_meaning = (cosines.get(entry, mean) - mean) / spread
        scores[entry] = (1 - _MEANING_SHARE) * for_words + _MEANING_SHARE * for_meaning
    return scores


def _mean_and_spread(values: Iterable[float], count: int) -> tuple[float, float]:
    """Return the mean and standard deviation of `count` values. Those not given are zero."""
    values = list(values)
    mean = math.fsum(values) / count
    variance = math.fsum(value * value for value in values) / count - mean * mean
    return mean, math.sqrt(variance) if variance > 1e-12 else 1.0
