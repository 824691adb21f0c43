"""Decide which documents bear on a prompt, a command or an error, none of which asked for them.

Three signs add up to a document's score: it is close in meaning, it shares rare words, and it
quotes part of what was said. They are on a fixed scale, because the usual answer is silence. The
figures were chosen with benchmarks/hook_quality.py. A document whose very subject is the command or
the error needs no score.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from onmyradar.core.revisions import Revisioned
from onmyradar.search import meaning
from onmyradar.search.corpus import Corpus
from onmyradar.search.language import terms
from onmyradar.search.shared_words import SharedWords, repeated_subject

# Without the model, a command or an error counts as this close in meaning.
_USUAL_COSINE_OF_CODE = 0.25
# The best of many documents comes closer by chance than the best of a few.
_USUAL_COUNT = 30
_MORE_PER_TENFOLD = 0.04
_COSINE_ALONE = 0.41  # A sentence that is this close needs to share no word.
_BEHIND_BEST = 0.5
_MOST_RARE_WORDS = 3
_MOST_WORDS = 5
_DOCUMENTS_READ = 12


class Scale(NamedTuple):
    """A scale says what the signs are worth for one kind of text, and what they must add up to."""

    least: float
    rare_word: float
    quoted_word: float
    any_word: float = 0
    fewest_quoted_words: float = 0
    most_quoted_words: float = 2


# A sentence repeats a short quotation by chance.
PROSE = Scale(least=0.52, rare_word=0.15, quoted_word=0.2, any_word=0.03, fewest_quoted_words=1.2)
# Any two commands of one tool are close in meaning, so their words count for more.
COMMAND = Scale(least=0.93, rare_word=0.3, quoted_word=0.4, most_quoted_words=0.8)
ERROR = Scale(least=1.02, rare_word=0.3, quoted_word=0.24)


class Said(NamedTuple):
    """This is something that a person typed, or that a program was given or printed."""

    text: str
    scale: Scale
    # This helps to tell what the text is about, but a document that quotes it gains nothing.
    context: str = ""


class Match(NamedTuple):
    key: str
    score: float  # This is 1 if it had just what was needed.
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
    is_prose = said.scale is PROSE
    whole = f"{said.context}\n{said.text}".strip()
    cosines = meaning.aboutness(whole, corpus, is_prose=is_prose)
    words = SharedWords(said.text, said.context, corpus, allow_endings=is_prose and not cosines)
    lines = list(map(terms.in_order, said.text.splitlines()))
    scores = {}
    for entry in cosines.keys() | words.rarity.keys():
        scores[entry] = _before_quotes(said.scale, cosines.get(entry), words, entry)
    tenfolds = max(0, math.log10(len(corpus.keys) / _USUAL_COUNT))
    least = said.scale.least + _MORE_PER_TENFOLD * tenfolds

    # Only the likeliest are read, to see what they quote.
    within_reach = _USUAL_COSINE_OF_CODE
    if is_prose:
        within_reach = least - PROSE.quoted_word * PROSE.most_quoted_words
    likeliest = heapq.nlargest(_DOCUMENTS_READ, scores, key=lambda entry: (scores[entry], entry))
    entries = {corpus.keys[entry]: entry for entry in likeliest if scores[entry] > within_reach}
    found = []
    for key, document in fetch(list(entries)).items():
        entry = entries[key]
        quoted_words, quote = words.best_quote(document, lines)
        if quoted_words < said.scale.fewest_quoted_words:
            quoted_words, quote = 0, ""
        quoted_words = min(quoted_words, said.scale.most_quoted_words)
        score = scores[entry] + said.scale.quoted_word * quoted_words
        if score < least and not is_prose and (subject := repeated_subject(document, said.text)):
            score, quote = least, subject
        if score >= least:
            found.append(Match(key, score / least, cosines.get(entry), words.held_by(entry), quote))
    return found


def _before_quotes(scale: Scale, cosine: float | None, words: SharedWords, entry: int) -> float:
    """Return an entry's score for its meaning and its words."""
    if cosine is None:
        if scale is PROSE:
            return scale.least * words.sureness(entry)
        cosine = _USUAL_COSINE_OF_CODE
    for_rare_words = scale.rare_word * min(words.rarity[entry], _MOST_RARE_WORDS)
    score = cosine + for_rare_words + scale.any_word * min(words.counts[entry], _MOST_WORDS)
    if scale is PROSE:
        return max(score, scale.least * cosine / _COSINE_ALONE)
    return score
