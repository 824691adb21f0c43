"""Puts an edit into a file's bytes, and leaves the rest of them as they are.

Encoding the whole text again would not do: line ends may be mixed, and some encodings spell a
letter in two ways.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from rapidfuzz.distance import Levenshtein, MatchingBlock

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid, quoted

_BYTE_ORDER_MARK = "\ufeff"
_PADDING = "\x00\x1a"
_LINE_END = re.compile(r"\r\r\n|\r\n|\r|\n")
_SHOWN_CHARACTER = re.compile(rf"{_LINE_END.pattern}|.")


def as_shown(stored: str) -> str:
    """Return the text with LF line ends, and without the marks that may open and close a file."""
    return _LINE_END.sub("\n", stored.lstrip(_BYTE_ORDER_MARK).rstrip(_PADDING))


def splice(original: bytes, codec: str, content: str) -> bytes:
    """Apply an edit of the text as shown. New lines get the file's most common line end."""
    stored = original.decode(codec)
    line_ends = Counter(_LINE_END.findall(stored))
    line_end = max(line_ends, key=line_ends.__getitem__, default="\n")
    offsets = _offsets(original, codec, stored)
    pieces = [original[: offsets[0]]]
    written = 0
    for old_start, new_start, length in _unchanged(as_shown(stored), content):
        pieces.append(_encoded(content[written:new_start].replace("\n", line_end), codec))
        pieces.append(original[offsets[old_start] : offsets[old_start + length]])
        written = new_start + length
    pieces.append(_encoded(content[written:].replace("\n", line_end), codec))
    pieces.append(original[offsets[-1] :])
    return b"".join(pieces)


def _offsets(original: bytes, codec: str, stored: str) -> list[int]:
    """Return the byte at which each shown character starts, and then the byte after the last."""
    decoder = codecs.getincrementaldecoder(codec)()
    bounds = [0]
    for end in range(1, len(original) + 1):
        bounds += [end for _ in decoder.decode(original[end - 1 : end])]
    first = len(stored) - len(stored.lstrip(_BYTE_ORDER_MARK))
    last = len(stored.rstrip(_PADDING))
    shown = _SHOWN_CHARACTER.finditer(stored, first, last)
    return [*(bounds[character.start()] for character in shown), bounds[last]]


def _unchanged(old: str, new: str) -> Iterator[tuple[int, int, int]]:
    """Yield each shared run's start in both texts, and its length.

    Whole lines are aligned first, so that each keeps its own line end.
    """
    old_lines = old.splitlines(keepends=True)
    new_lines = new.splitlines(keepends=True)
    old_starts = [0, *accumulate(map(len, old_lines))]
    new_starts = [0, *accumulate(map(len, new_lines))]
    old_at = 0
    new_at = 0
    for lines in Levenshtein.editops(old_lines, new_lines, score_hint=1).as_matching_blocks():
        old_start = old_starts[lines.a]
        new_start = new_starts[lines.b]
        for letters in _shared_letters(old[old_at:old_start], new[new_at:new_start]):
            yield old_at + letters.a, new_at + letters.b, letters.size
        old_at = old_starts[lines.a + lines.size]
        new_at = new_starts[lines.b + lines.size]
        yield old_start, new_start, old_at - old_start


def _shared_letters(old: str, new: str) -> list[MatchingBlock]:
    """Align two passages, unless they differ so much that it could take minutes."""
    edits = Levenshtein.distance(old, new, score_cutoff=limits.EDITS_ALIGNED, score_hint=1)
    if edits > limits.EDITS_ALIGNED:
        return []
    return Levenshtein.editops(old, new, score_hint=edits).as_matching_blocks()


def _encoded(typed: str, codec: str) -> bytes:
    for character in dict.fromkeys(typed):
        if character.encode(codec, "ignore").decode(codec) != character:
            raise Invalid(
                f"Nothing was saved: the file’s encoding, {codec}, cannot hold "
                f"{quoted(character)}. "
                "Remove that character, or convert the file to UTF-8 in an editor.",
                field="body",
            )
    return typed.encode(codec)
