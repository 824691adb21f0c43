"""What a word that no document holds may have been meant as."""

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
    typed = word.typed
    return (
        _SHORTEST <= len(typed) <= _LONGEST
        and typed.isascii()
        and typed.isalpha()
        and not word.is_joined
    )


def corrections(word: Word, corpus: Corpus) -> set[str]:
    """Terms of the corpus that are one slip away; failing that, for a long word, two."""
    typed = word.typed
    guesses = {
        *english.stems(_one_slip_from(typed)),
        *_unfinished_endings(typed),
    } - english.STOP_WORDS
    same_start = {guess for guess in guesses if guess[0] == typed[0]}
    found = set(corpus.postings(same_start) or corpus.postings(guesses - same_start))
    if found or len(word.term) < _SHORTEST_WITH_TWO_SLIPS:
        return found
    alike = corpus.terms_starting(typed[:2])
    return set(
        corpus.postings(
            [term for term in alike if len(term) > _SHORTEST + 1 and _slips(word, term) <= 2]
        )
    )


def _slips(word: Word, term: str) -> int:
    # A misspelt ending is not stemmed, so a long stem is also compared with the start of the word.
    start = word.typed[: len(term)] if len(term) >= _SHORTEST_WITH_TWO_SLIPS else word.term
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
    """`deploym`, on its way to `deployment`, has passed the stem `deploy`."""
    return [
        word[:-cut]
        for cut in range(1, _LONGEST_ENDING + 1)
        if len(word) - cut >= max(_SHORTEST, cut + 2)
    ]
