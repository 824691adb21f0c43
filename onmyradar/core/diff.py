"""Compares two texts word by word, and merges two changes to one text."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

# Scripts that are written without spaces compare character by character.
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[^\W{_CJK}]+|[ \t]+|.", re.DOTALL)
# The comparison needs one bit of memory for each pair of tokens. Past this many pairs, a stretch
# counts as replaced whole.
_MAX_TOKEN_PAIRS = 400_000_000
_CONTEXT_LINES = 3

Kind = Literal["same", "removed", "added", "folded"]


class Piece(NamedTuple):
    kind: Kind
    text: str


class _Run(NamedTuple):
    same: bool
    old: str
    new: str


def compare(old: str, new: str) -> list[Piece]:
    """Return the difference between two texts, as pieces in reading order.

    Unchanged lines that lie far from any change are "folded".
    """
    if not (old and new):
        return [piece for piece in (Piece("removed", old), Piece("added", new)) if piece.text]
    pieces: list[Piece] = []
    for lines in _runs(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        if lines.same:
            pieces += _fold(lines.old)
            continue
        for words in _runs(_TOKEN.findall(lines.old), _TOKEN.findall(lines.new)):
            if words.same:
                pieces.append(Piece("same", words.old))
            else:
                pieces += [Piece("removed", words.old), Piece("added", words.new)]
    return [piece for piece in pieces if piece.text]


def merged(base: str, mine: str, theirs: str) -> str | None:
    """Return `base` with both sides' changes, merged line by line.

    Return None if they change the same lines, or add at the same place.
    """
    if mine == base:
        return theirs
    if theirs in (base, mine):
        return mine
    lines = base.split("\n")
    sides = [mine.split("\n"), theirs.split("\n")]
    if len(lines) * max(map(len, sides)) > _MAX_TOKEN_PAIRS:
        return None
    result: list[str] = []
    last_start, last_end = -1, 0
    changes = sorted(change for side in sides for change in _line_changes(lines, side))
    for (start, end, new), _ in groupby(changes):  # A change that both sides made counts once.
        if start < last_end or start == last_start:
            return None
        result += lines[last_end:start] + new
        last_start, last_end = start, end
    return "\n".join(result + lines[last_end:])


def taken_back(before: str, after: str, now: str) -> str | None:
    """Return `now` without the change that turned `before` into `after`.

    Return None if those lines have changed again.
    """
    if now == after:
        return before
    if before == after:
        return now
    before, after = before.rstrip("\n"), after.rstrip("\n")
    if before.startswith(after) and f"{now}\n".startswith(f"{before}\n"):
        return now  # Someone has put back the ending that the change cut off.
    # Paragraphs that were added at the end stay there, whatever the change did to the last lines.
    rest, appended = _without_appended(after, now.rstrip("\n"))
    result = merged(after, before, rest)
    if result is None:
        return None
    ending = now[len(now.rstrip("\n")) :]
    return "\n\n".join(filter(None, [result, appended])) + ending


def _without_appended(old: str, new: str) -> tuple[str, str]:
    """Split `new` where the paragraphs begin that follow the last line of `old`."""
    if not old:
        return "", new
    if new.startswith(f"{old}\n\n"):
        return old, new[len(old) :].lstrip("\n")
    last_line = old.rpartition("\n")[2]
    rest, found, appended = new.rpartition(f"\n{last_line}\n\n")
    if not found:
        return new, ""
    return f"{rest}\n{last_line}", appended


def _line_changes(old: list[str], new: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the start and end of each changed stretch of old lines, and its new lines."""
    for is_same, run in groupby(Indel.opcodes(old, new), key=lambda step: step.tag == "equal"):
        steps = list(run)
        if not is_same:
            yield (
                steps[0].src_start,
                steps[-1].src_end,
                new[steps[0].dest_start : steps[-1].dest_end],
            )


def _runs(old: list[str], new: list[str]) -> Iterator[_Run]:
    """Yield stretches of tokens that are alternately the same and different.

    A lone blank between two changes joins them into one.
    """
    runs = [run for run in _align(old, new) if run.old or run.new]
    ends = (0, len(runs) - 1)
    marked = []
    for at, run in enumerate(runs):
        counts_as_same = run.same and (at in ends or not run.old.isspace())
        marked.append((counts_as_same, run))
    for same, group in groupby(marked, key=lambda pair: pair[0]):
        joined = [run for _, run in group]
        yield _Run(same, "".join(run.old for run in joined), "".join(run.new for run in joined))


def _align(old: list[str], new: list[str]) -> Iterator[_Run]:
    """Yield the common start, the matching and differing stretches, and the common end."""
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    before = "".join(old[:head])
    after = "".join(old[len(old) - tail :])
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    yield _Run(True, before, before)
    if len(old) * len(new) > _MAX_TOKEN_PAIRS:
        yield _Run(False, "".join(old), "".join(new))
    else:
        for step in Indel.opcodes(old, new):
            left = old[step.src_start : step.src_end]
            right = new[step.dest_start : step.dest_end]
            yield _Run(step.tag == "equal", "".join(left), "".join(right))
    yield _Run(True, after, after)


def _fold(same: str) -> list[Piece]:
    """Return unchanged text as pieces, with its middle folded away if it is long."""
    lines = same.splitlines(keepends=True)
    if len(lines) <= 4 * _CONTEXT_LINES:
        return [Piece("same", same)]
    return [
        Piece("same", "".join(lines[:_CONTEXT_LINES])),
        Piece("folded", "".join(lines[_CONTEXT_LINES:-_CONTEXT_LINES])),
        Piece("same", "".join(lines[-_CONTEXT_LINES:])),
    ]
