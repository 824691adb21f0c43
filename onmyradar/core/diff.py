"""Word-level difference between two texts, and merging two changes to one."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

# Scripts that are written without spaces compare character by character.
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[^\W{_CJK}]+|[ \t]+|.", re.DOTALL)
# The comparison takes a bit of memory per pair of tokens; past this, a stretch counts as replaced whole.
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
    """Pieces in reading order. Unchanged lines that lie far from any change are "folded"."""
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
    """Both sides' changes to `base`, by line. None where they change the same lines, or add at the same place."""
    if base in (mine, theirs) or mine == theirs:
        return theirs if mine == base else mine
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
    """Return `now` without the change that turned `before` into `after`. None if those lines have changed again."""
    if now == after or before == after:
        return before if now == after else now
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
    return (f"{rest}\n{last_line}", appended) if found else (new, "")


def _line_changes(old: list[str], new: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Each stretch of the old lines that changed, with what replaces it."""
    for is_same, run in groupby(Indel.opcodes(old, new), key=lambda step: step.tag == "equal"):
        steps = list(run)
        if not is_same:
            yield (
                steps[0].src_start,
                steps[-1].src_end,
                new[steps[0].dest_start : steps[-1].dest_end],
            )


def _runs(old: list[str], new: list[str]) -> Iterator[_Run]:
    """Stretches that are the same or not. A lone blank between two changes joins them."""
    runs = [run for run in _align(old, new) if run.old or run.new]
    ends = (0, len(runs) - 1)
    marked = [
        (run.same and (at in ends or not run.old.isspace()), run) for at, run in enumerate(runs)
    ]
    for same, group in groupby(marked, key=lambda pair: pair[0]):
        joined = [run for _, run in group]
        yield _Run(same, "".join(run.old for run in joined), "".join(run.new for run in joined))


def _align(old: list[str], new: list[str]) -> Iterator[_Run]:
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
    lines = same.splitlines(keepends=True)
    if len(lines) <= 4 * _CONTEXT_LINES:
        return [Piece("same", same)]
    return [
        Piece("same", "".join(lines[:_CONTEXT_LINES])),
        Piece("folded", "".join(lines[_CONTEXT_LINES:-_CONTEXT_LINES])),
        Piece("same", "".join(lines[-_CONTEXT_LINES:])),
    ]
