"""Guess what was meant by a word that no document holds."""

from string import ascii_lowercase

from rapidfuzz.distance import OSA

from onmyradar.search.corpus import Corpus
from onmyradar.search.language import english
from onmyradar.search.language.terms import Word

_SHORTEST = 4  # Shorter words are one slip from too many others.
_SHORTEST_WITH_TWO_SLIPS = 8
_LONGEST = 24
_LONGEST_ENDING = 4


def is_correctable(word: Word) -> bool:
    return word.is_plain and _SHORTEST <= len(word.typed) <= _LONGEST


def corrections(word: Word, corpus: Corpus) -> set[str]:
    """Return the corpus's terms that are one slip from the word, or for a long word two."""
    typed = word.typed
    guesses = {*english.stems(_one_slip_from(typed)), *_unfinished_endings(typed)}
    guesses -= english.STOP_WORDS
    # People seldom miss the first letter, so guesses that keep it are tried first.
    if found := corpus.postings(guesses & corpus.terms_starting(typed[0])):
        return set(found)
    other_start = {guess for guess in guesses if guess[0] != typed[0]}
    if found := corpus.postings(other_start & _terms_with_like_endings(other_start, corpus)):
        return set(found)
    if len(word.term) < _SHORTEST_WITH_TWO_SLIPS:
        return set()
    alike = corpus.terms_starting(typed[:2])
    close = [term for term in alike if len(term) > _SHORTEST + 1 and _slips(word, term) <= 2]
    return set(corpus.postings(close))


def _terms_with_like_endings(guesses: set[str], corpus: Corpus) -> set[str]:
    """Narrow down the terms. The guesses share an ending, so one scan replaces many lookups."""
    terms: set[str] = set()
    scanned: list[str] = []
    for guess in sorted(guesses, key=len):
        if not any(ending in guess for ending in scanned):
            scanned.append(guess[1:] or guess)
            terms |= corpus.terms_containing(scanned[-1])
    return terms


def _slips(word: Word, term: str) -> int:
    # A misspelt ending is not stemmed, so a long stem is also compared with the start of the word.
    if len(term) >= _SHORTEST_WITH_TWO_SLIPS:
        start = word.typed[: len(term)]
    else:
        start = word.term
    return min(OSA.distance(term, word.term), OSA.distance(term, start))


def _one_slip_from(word: str) -> list[str]:
    slips = []
    for at in range(len(word) + 1):
        head = word[:at]
        tail = word[at:]
        slips += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        slips += [head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])]
    return slips


def _unfinished_endings(word: str) -> list[str]:
    """Cut the word short: `deploym`, on its way to `deployment`, has passed the stem `deploy`."""
    return [
        word[:-cut]
        for cut in range(1, _LONGEST_ENDING + 1)
        if len(word) - cut >= max(_SHORTEST, cut + 2)
    ]
