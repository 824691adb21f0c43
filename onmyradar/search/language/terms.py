"""Texts and queries become terms here, and nowhere else.

A term is lower-case ASCII letters and digits, or one or two characters of a script that is written
without spaces.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from anyascii import anyascii

from onmyradar.core import limits
from onmyradar.search.language.english import STOP_WORDS, stems

TERM_CHARS = 40

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\U00020000-\U0003134f\uac00-\ud7af"
)
_TO_TRANSLITERATE = re.compile(f"[^\x00-\x7f{_UNSPACED}]+")
_APOSTROPHE = re.compile(r"'[sS]\b|(?<=[A-Za-z])'(?=[A-Za-z])")
_LANGUAGE_SIGN = re.compile(r"(?<=\b[A-Za-z])(\+\+|#)(?![A-Za-z])")  # C++, C#, F#
_CHUNK = re.compile(f"[A-Za-z0-9]+(?:[-_./:]{{1,2}}[A-Za-z0-9]+)*|[{_UNSPACED}]+")
_PIECE = re.compile(r"[A-Za-z0-9]+")
_HUMP = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


@dataclass(frozen=True)
class Word:
    """A word is one thing that a query asks for."""

    typed: str
    term: str
    # A joined word is made from neighbouring parts. It is a bonus if it matches, and never a typo.
    is_joined: bool = False

    @property
    def is_plain(self) -> bool:
        """Say whether it is a word of Latin letters as it was typed. Only those are guessed at."""
        return self.typed.isascii() and self.typed.isalpha() and not self.is_joined


def counted(text: str) -> Counter[str]:
    """Return how often the text holds each term."""
    forms = Counter[str]()
    for chunk, times in Counter(_chunks(text)).items():
        for form, _ in _forms(chunk):
            forms[form] += times
    counts = Counter[str]()
    for term, times in zip(stems(list(forms)), forms.values(), strict=True):
        counts[term] += times
    return counts


def words_of(query: str, most: int = limits.QUERY_WORDS) -> list[Word]:
    """Return the query's words in order. Stop words count only where there is nothing else."""
    forms = [form for chunk in _chunks(query) for form in _query_forms(chunk)]
    telling = [(form, is_joined) for form, is_joined in forms if form not in STOP_WORDS] or forms
    words: dict[str, Word] = {}
    for (form, is_joined), term in zip(telling, stems([form for form, _ in telling]), strict=True):
        words.setdefault(term, Word(form, term, is_joined))
    return list(words.values())[:most]


def in_order(text: str) -> list[str]:
    """Return the text's terms as they follow each other, without stop words or joined ones."""
    forms = []
    for chunk in _chunks(text):
        forms += [form for form, is_joined in _query_forms(chunk) if not is_joined]
    return stems([form for form in forms if form not in STOP_WORDS])


def searchable(text: str) -> str:
    """Spell the text as a query's words are spelt."""
    return _folded(text).lower()


def name_key(text: str) -> str:
    """Return a key that is the same for `job-locking`, `Job locking` and `job_locking`."""
    return "".join(_PIECE.findall(_folded(text))).lower()


def _folded(text: str) -> str:
    if not text.isascii():
        text = _TO_TRANSLITERATE.sub(
            lambda run: anyascii(run[0]), unicodedata.normalize("NFKC", text)
        )
    if "#" in text or "++" in text:
        text = _LANGUAGE_SIGN.sub(lambda sign: "sharp " if sign[0] == "#" else "plusplus ", text)
    if "'" in text:
        return _APOSTROPHE.sub("", text)
    return text


def _chunks(text: str) -> list[str]:
    return _CHUNK.findall(_folded(text))


def _forms(chunk: str) -> Iterator[tuple[str, bool]]:
    """Yield each part and then each way of joining parts, with whether it is joined."""
    if not chunk.isascii():
        yield from ((character, False) for character in chunk)
        yield from ((first + second, False) for first, second in pairwise(chunk))
    elif chunk.isalpha() and (chunk.islower() or chunk.istitle()):
        yield chunk.lower()[:TERM_CHARS], False
    else:
        pieces = _PIECE.findall(chunk)
        parts = [part.lower()[:TERM_CHARS] for piece in pieces for part in _parts(piece)]
        yield from ((part, False) for part in parts)
        joined = [*map("".join, pairwise(parts)), *pieces, "".join(pieces)]
        forms = dict.fromkeys(form.lower()[:TERM_CHARS] for form in joined)
        known = set(parts)
        yield from ((form, True) for form in forms if form not in known)


def _parts(piece: str) -> list[str]:
    humps = _HUMP.findall(piece)
    # A hash or an id such as `x86` or `9f3a2c` would crumble into bits that match everything.
    if any(len(hump) == 1 for hump in humps) or sum(map(str.isdigit, humps)) > 1:
        return [piece]
    return humps


def _query_forms(chunk: str) -> Iterator[tuple[str, bool]]:
    if chunk.isascii() or len(chunk) == 1:
        return _forms(chunk)
    return ((first + second, False) for first, second in pairwise(chunk))
