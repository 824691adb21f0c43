"""Decide which documents bear on a prompt, a command or an error, none of which asked for them.

Three signs add up to a document's score: it is close in meaning, it shares rare words, and it
quotes part of what was said. They are on a fixed scale, because the usual answer is silence. The
figures were chosen with benchmarks/hook_quality.py.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from onmyradar.core.revisions import Revisioned
from onmyradar.search import meaning
from onmyradar.search.corpus import Corpus
from onmyradar.search.shared_words import SharedWords

_LEAST_FOR_PROSE = 0.43
# Two pieces of one project's code come closer by chance than two sentences do.
_LEAST_FOR_CODE = 0.53
# Without the model, code counts as this close in meaning.
_USUAL_COSINE_OF_CODE = 0.25
# The best of many documents comes closer by chance than the best of a few.
_USUAL_COUNT = 30
_MORE_PER_TENFOLD = 0.04
_BEHIND_BEST = 0.25

_MOST_WORDS = 3
_RARE_WORD_WORTH = 0.1
_ANY_WORD_WORTH = 0.03
_MOST_QUOTED_WORDS = 2
_QUOTED_WORD_WORTH = 0.2
_FEWEST_QUOTED_IN_PROSE = 1.2  # A sentence repeats a short quotation by chance.
_DOCUMENTS_READ = 12


class Said(NamedTuple):
    """This is something that a person typed, or that a program was given or printed."""

    text: str
    is_prose: bool


class Match(NamedTuple):
    key: str
    score: float  # This is how far it is above what was needed.
    cosine: float | None
    shared: list[str]
    quote: str


Fetch = Callable[[list[str]], Mapping[str, Revisioned]]


def matches(parts: Iterable[Said], corpus: Corpus, fetch: Fetch) -> list[Match]:
    """Return the documents that bear on any of the parts, best first. Usually there are none.

    `fetch` returns the documents that some keys name, without any that must not be given.
    """
    if not corpus.keys:
        return []
    found = [match for said in parts for match in _matches_of(said, corpus, fetch)]
    best: dict[str, Match] = {}
    for match in sorted(found, key=lambda match: -match.score):
        best.setdefault(match.key, match)
    least = max((match.score for match in found), default=0) - _BEHIND_BEST
    return [match for match in best.values() if match.score >= least]


def _matches_of(said: Said, corpus: Corpus, fetch: Fetch) -> list[Match]:
    cosines = meaning.aboutness(said.text, corpus, is_prose=said.is_prose)
    words = SharedWords(said.text, corpus, allow_endings=said.is_prose and not cosines)
    scores = {}
    for entry in cosines.keys() | words.rarity.keys():
        scores[entry] = _before_quotes(said, cosines.get(entry), words, entry)
    least = _LEAST_FOR_PROSE if said.is_prose else _LEAST_FOR_CODE
    least += _MORE_PER_TENFOLD * max(0, math.log10(len(corpus.keys) / _USUAL_COUNT))

    # Only the likeliest are read, to see what they quote.
    within_reach = least - _QUOTED_WORD_WORTH * _MOST_QUOTED_WORDS
    likeliest = heapq.nlargest(_DOCUMENTS_READ, scores, key=lambda entry: (scores[entry], entry))
    entries = {corpus.keys[entry]: entry for entry in likeliest if scores[entry] > within_reach}
    found = []
    for key, document in fetch(list(entries)).items():
        entry = entries[key]
        quoted_words, quote = words.best_quote(document)
        if said.is_prose and quoted_words < _FEWEST_QUOTED_IN_PROSE:
            quoted_words, quote = 0, ""
        score = scores[entry] + _QUOTED_WORD_WORTH * min(quoted_words, _MOST_QUOTED_WORDS)
        if score >= least:
            found.append(Match(key, score - least, cosines.get(entry), words.held_by(entry), quote))
    return found


def _before_quotes(said: Said, cosine: float | None, words: SharedWords, entry: int) -> float:
    """Return an entry's score for its meaning and its words."""
    for_rare_words = _RARE_WORD_WORTH * min(words.rarity[entry], _MOST_WORDS)
    if not said.is_prose:
        return (_USUAL_COSINE_OF_CODE if cosine is None else cosine) + for_rare_words
    if cosine is None:
        return _LEAST_FOR_PROSE * words.sureness(entry)
    return cosine + for_rare_words + _ANY_WORD_WORTH * min(words.counts[entry], _MOST_WORDS)
