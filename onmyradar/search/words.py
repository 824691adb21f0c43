"""Scores by words: BM25, computed here so that both databases agree."""

import math
from collections.abc import Iterable, Mapping

from onmyradar.search import spelling
from onmyradar.search.corpus import Corpus
from onmyradar.search.engines import Postings
from onmyradar.search.language import english, terms
from onmyradar.search.language.terms import Word

_SATURATION = 1.2  # BM25's k1.
_LENGTH_EFFECT = 0.5  # BM25's b.
_GUESS = 0.6  # What a completion or a correction is worth, against the word itself.
_COMPLETION_OF_KNOWN_WORD = 0.3
_INSIDE = 0.3  # What a word is worth inside a longer one.
_FEW_MATCHES = 3
_SHORTEST_INSIDE = (
    4  # One less for a query that is not in English letters, where vowels may be unwritten.
)
_SHORTEST_PREFIX = 3
_WORDS_GUESSED_AT = 4


def match(query: str, corpus: Corpus) -> dict[int, float]:
    """By entry."""
    words = terms.words_of(query)
    unfinished = _being_typed(query, words)
    postings = corpus.postings([word.term for word in words], [word.term for word in unfinished])
    guessed = {word: _heaviest(postings, _completions(word.term, postings)) for word in unfinished}
    unknown = [
        w
        for w in words
        if w.term not in postings and not guessed.get(w) and spelling.is_correctable(w)
    ]
    guessed |= {word: _guess(word, corpus) for word in unknown[:_WORDS_GUESSED_AT]}
    bm25 = _Bm25(corpus)
    for word in words:
        exact = postings.get(word.term, {})
        bm25.add(exact, 1)
        others = {
            entry: weight for entry, weight in guessed.get(word, {}).items() if entry not in exact
        }
        bm25.add(others, _COMPLETION_OF_KNOWN_WORD if exact else _GUESS, also_held_by=len(exact))
    rare = (
        words
        if len(bm25.scores) < _FEW_MATCHES
        else [w for w in words if w.term not in postings and not guessed.get(w)]
    )
    for word, weights in _inside_longer_words(rare, query, corpus).items():
        known = {*postings.get(word.term, {}), *guessed.get(word, {})}
        bm25.add(
            {entry: weight for entry, weight in weights.items() if entry not in known},
            _INSIDE,
            len(known),
        )
    return bm25.scores


class _Bm25:
    def __init__(self, corpus: Corpus) -> None:
        self.scores: dict[int, float] = {}
        self._corpus = corpus

    def add(self, weights: Mapping[int, int], worth: float, also_held_by: int = 0) -> None:
        if not weights:
            return
        lengths = self._corpus.lengths
        per_term = _SATURATION * _LENGTH_EFFECT * len(lengths) / (self._corpus.total_length or 1)
        floor = _SATURATION * (1 - _LENGTH_EFFECT)
        holders = len(weights) + also_held_by
        worth *= math.log(1 + (len(lengths) - holders + 0.5) / (holders + 0.5))
        for entry, weight in weights.items():
            saturation = weight + floor + per_term * lengths[entry]
            self.scores[entry] = self.scores.get(entry, 0) + worth * weight / saturation


def _being_typed(query: str, words: list[Word]) -> list[Word]:
    """The last word, unless something after it shows that it is finished."""
    if not query[-1:].isalnum():
        return []
    typed = [word for word in words if not word.is_joined and word.typed.isascii()]
    last = [word for word in typed[-1:] if terms.name_key(query).endswith(word.typed)]
    return [word for word in last if len(word.term) >= _SHORTEST_PREFIX or len(words) == 1]


def _guess(word: Word, corpus: Corpus) -> dict[int, int]:
    postings = corpus.postings(spelling.corrections(word, corpus), [word.typed])
    return _heaviest(postings, postings)


def _inside_longer_words(
    words: list[Word], query: str, corpus: Corpus
) -> dict[Word, dict[int, int]]:
    """German joins nouns, and Hebrew and Arabic join articles to them."""
    shortest = _SHORTEST_INSIDE if query.isascii() else _SHORTEST_INSIDE - 1
    sought = [
        w
        for w in words
        if len(w.typed) >= shortest and w.typed.isascii() and w.typed.isalpha() and not w.is_joined
    ]
    # The stemmer cuts more from a long word: `migration` becomes `migrat`, but `datenbankmigration` `datenbankmigr`.
    starts = {
        word: word.typed[: max(shortest, len(word.term) - 3)] for word in sought[:_WORDS_GUESSED_AT]
    }
    longer = {
        word: [term for term in corpus.terms_containing(start) if _holds(term, word, start)]
        for word, start in starts.items()
    }
    postings = corpus.postings({term for each in longer.values() for term in each})
    return {word: _heaviest(postings, each) for word, each in longer.items()}


def _holds(term: str, word: Word, start: str) -> bool:
    return word.term in term or english.stems([term[: term.rindex(start)] + word.typed]) == [term]


def _completions(start: str, postings: Postings) -> list[str]:
    return [term for term in postings if term.startswith(start) and term != start]


def _heaviest(postings: Postings, alternatives: Iterable[str]) -> dict[int, int]:
    heaviest: dict[int, int] = {}
    for term in alternatives:
        for entry, weight in postings[term].items():
            if weight > heaviest.get(entry, 0):
                heaviest[entry] = weight
    return heaviest
