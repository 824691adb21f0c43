"""Score documents by the words that they share with a query, with BM25."""

import math
from collections.abc import Container, Iterable, Mapping

from onmyradar.search import spelling
from onmyradar.search.corpus import Corpus, Postings
from onmyradar.search.language import english, terms
from onmyradar.search.language.terms import Word

_SATURATION = 1.2  # BM25's k1.
_LENGTH_EFFECT = 0.5  # BM25's b.
_GUESS = 0.6  # What a completion or a correction is worth, against the word itself.
_COMPLETION_OF_KNOWN_WORD = 0.3
_INSIDE = 0.3  # What a word is worth inside a longer one.
_FEW_MATCHES = 3
_SHORTEST_INSIDE = 4
_SHORTEST_PREFIX = 3
_WORDS_GUESSED_AT = 4


def match(query: str, corpus: Corpus) -> dict[int, float]:
    """Return each matching entry's BM25 score."""
    words = terms.words_of(query)
    unfinished = _being_typed(query, words)
    postings = corpus.postings([word.term for word in words], [word.term for word in unfinished])

    # A word also matches its completions, or failing those its corrections, for less.
    guessed: dict[Word, dict[int, int]] = {}
    for word in unfinished:
        guessed[word] = _heaviest_weights(postings, _completions(word.term, postings))
    correctable = list(filter(spelling.is_correctable, _unmatched(words, postings, guessed)))
    for word in correctable[:_WORDS_GUESSED_AT]:
        guessed[word] = _weights_of_corrections(word, corpus)

    bm25 = _Bm25(corpus)
    for word in words:
        exact = postings.get(word.term, {})
        bm25.add(exact, 1)
        worth = _COMPLETION_OF_KNOWN_WORD if exact else _GUESS
        bm25.add(_without(guessed.get(word, {}), exact), worth, also_held_by=len(exact))

    # A word that has found little is also looked for inside longer words.
    if len(bm25.scores) >= _FEW_MATCHES:
        words = _unmatched(words, postings, guessed)
    for word, weights in _inside_longer_words(words, query, corpus).items():
        known = {*postings.get(word.term, {}), *guessed.get(word, {})}
        bm25.add(_without(weights, known), _INSIDE, also_held_by=len(known))
    return bm25.scores


def _unmatched(
    words: list[Word], postings: Postings, guessed: dict[Word, dict[int, int]]
) -> list[Word]:
    return [word for word in words if word.term not in postings and not guessed.get(word)]


def _without(weights: dict[int, int], entries: Container[int]) -> dict[int, int]:
    return {entry: weight for entry, weight in weights.items() if entry not in entries}


class _Bm25:
    def __init__(self, corpus: Corpus) -> None:
        self.scores: dict[int, float] = {}
        self._corpus = corpus

    def add(self, weights: Mapping[int, int], worth: float, also_held_by: int = 0) -> None:
        """Add one word's score to each entry that holds it. A rare word scores more."""
        if not weights:
            return
        lengths = self._corpus.lengths
        per_term = _SATURATION * _LENGTH_EFFECT * len(lengths) / (self._corpus.total_length or 1)
        floor = _SATURATION * (1 - _LENGTH_EFFECT)
        holders = len(weights) + also_held_by
        worth *= math.log(1 + (len(lengths) - holders + 0.5) / (holders + 0.5))
        scores = self.scores
        for entry, weight in weights.items():
            saturation = weight + floor + per_term * lengths[entry]
            scores[entry] = scores.get(entry, 0) + worth * weight / saturation


def _being_typed(query: str, words: list[Word]) -> list[Word]:
    """Return the last word, unless something after it shows that it is finished."""
    if not query[-1:].isalnum():
        return []
    typed = [word for word in words if not word.is_joined and word.typed.isascii()]
    last = [word for word in typed[-1:] if terms.name_key(query).endswith(word.typed)]
    return [word for word in last if len(word.term) >= _SHORTEST_PREFIX or len(words) == 1]


def _weights_of_corrections(word: Word, corpus: Corpus) -> dict[int, int]:
    postings = corpus.postings(spelling.corrections(word, corpus), [word.typed])
    return _heaviest_weights(postings, postings)


def _inside_longer_words(
    words: list[Word], query: str, corpus: Corpus
) -> dict[Word, dict[int, int]]:
    """Find each word inside longer ones. German joins nouns, and Arabic joins articles to them."""
    shortest = _SHORTEST_INSIDE
    if not query.isascii():
        shortest -= 1  # Other scripts may leave vowels unwritten.
    sought = [word for word in words if word.is_plain and len(word.typed) >= shortest]
    found = {}
    for word in sought[:_WORDS_GUESSED_AT]:
        # The stemmer cuts more from a long word: `migration` becomes `migrat`, but
        # `datenbankmigration` becomes `datenbankmigr`.
        start = word.typed[: max(shortest, len(word.term) - 3)]
        longer = [term for term in corpus.terms_containing(start) if _holds(term, word, start)]
        found[word] = _heaviest_weights(corpus.postings(longer), longer)
    return found


def _holds(term: str, word: Word, start: str) -> bool:
    return word.term in term or english.stems([term[: term.rindex(start)] + word.typed]) == [term]


def _completions(start: str, postings: Postings) -> list[str]:
    return [term for term in postings if term.startswith(start) and term != start]


def _heaviest_weights(postings: Postings, alternatives: Iterable[str]) -> dict[int, int]:
    """Return, for each entry, the highest weight that it gives to any of the terms."""
    heaviest: dict[int, int] = {}
    for term in alternatives:
        for entry, weight in postings[term].items():
            if weight > heaviest.get(entry, 0):
                heaviest[entry] = weight
    return heaviest
