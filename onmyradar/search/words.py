"""Scores by words: BM25, computed here so that both databases agree."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from onmyradar.search import spelling, terms
from onmyradar.search.corpus import Corpus, starting_with, weights_of
from onmyradar.search.engines import Row
from onmyradar.search.terms import Word

_SATURATION = 1.2  # BM25's k1.
_LENGTH_EFFECT = 0.5  # BM25's b.
_GUESS = 0.6  # What a completion or a correction is worth, against the word itself.
_COMPLETION_OF_KNOWN_WORD = 0.3
_SHORTEST_PREFIX = 3
_WORDS_GUESSED_AT = 4


@dataclass(frozen=True)
class Matches:
    scores: dict[str, float]
    exact_names: set[str]
    corpus_size: int


def match(query: str, corpus: Corpus) -> Matches:
    words = terms.words_of(query)
    unfinished = _being_typed(query, words)
    rows = _by_key(corpus.holding([word.term for word in words], [word.term for word in unfinished]))
    exact = {word: weights_of(word.term, rows.values()) for word in words}
    guessed = {word: _completions(word, rows.values()) for word in unfinished}
    unknown = [word for word in words if not exact[word] and not guessed.get(word) and spelling.is_correctable(word)]
    if unknown:
        guessed |= _guesses(unknown[:_WORDS_GUESSED_AT], corpus, rows)
    count, total_length = corpus.size()
    bm25 = _Bm25(rows, max(count, len(rows)), total_length)
    for word in words:
        bm25.add(exact[word], 1)
        others = {key: weight for key, weight in guessed.get(word, {}).items() if key not in exact[word]}
        bm25.add(others, _COMPLETION_OF_KNOWN_WORD if exact[word] else _GUESS, also_held_by=len(exact[word]))
    name = terms.name_key(query)
    return Matches(dict(bm25.scores), {key for key in bm25.scores if rows[key].name == name}, count)


class _Bm25:
    def __init__(self, rows: Mapping[str, Row], count: int, total_length: int) -> None:
        self.scores = defaultdict[str, float](float)
        self._count = count
        floor, per_term = _SATURATION * (1 - _LENGTH_EFFECT), _SATURATION * _LENGTH_EFFECT * count / (total_length or 1)
        self._damping = {key: floor + per_term * row.length for key, row in rows.items()}

    def add(self, weights: Mapping[str, int], worth: float, also_held_by: int = 0) -> None:
        holders = len(weights) + also_held_by
        worth *= math.log(1 + (self._count - holders + 0.5) / (holders + 0.5))
        for key, weight in weights.items():
            self.scores[key] += worth * weight / (weight + self._damping[key])


def _being_typed(query: str, words: list[Word]) -> list[Word]:
    """The last word, unless something after it shows that it is finished."""
    if not query[-1:].isalnum():
        return []
    typed = [word for word in words if not word.is_joined and word.typed.isascii()]
    last = [word for word in typed[-1:] if terms.name_key(query).endswith(word.typed)]
    return [word for word in last if len(word.term) >= _SHORTEST_PREFIX or len(words) == 1]


def _completions(word: Word, rows: Iterable[Row]) -> dict[str, int]:
    held = ((row.key, max((weight for _, weight in starting_with(word.term, row)), default=0)) for row in rows)
    return {key: weight for key, weight in held if weight}


def _guesses(unknown: list[Word], corpus: Corpus, rows: dict[str, Row]) -> dict[Word, dict[str, int]]:
    """Adds to `rows` those that the guesses reach."""
    corrections = {word: spelling.corrections(word, corpus) for word in unknown}
    reached = corpus.holding(set().union(*corrections.values()), [word.typed for word in unknown])
    rows |= _by_key(reached)
    guessed = {}
    for word, found in corrections.items():
        weights = guessed[word] = _completions(Word(word.typed, word.typed), reached)
        for term in found:
            for key, weight in weights_of(term, reached).items():
                weights[key] = max(weight, weights.get(key, 0))
    return guessed


def _by_key(rows: Iterable[Row]) -> dict[str, Row]:
    return {row.key: row for row in rows}
