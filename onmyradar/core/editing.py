"""Replaces one passage of a body, and notices when a new body has lost much of the old."""

import re

from rapidfuzz import fuzz

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid

_COMPARED_CHARS = 300
_CONTEXT_CHARS = 200
_LEAST_LIKENESS = 60
_LINES_NAMED = 5
_PLACEHOLDER = re.compile(
    r"(?:^|[\[(<…]|\.\.\.)[^\w\n]{0,12}(?:the |all |keep )?"
    r"(?:(?:rest|remainder|remaining|everything else|other|existing|previous|original)"
    r"\b[\w ]{0,40}?\b"
    r"(?:unchanged|the same|as before|as is|omitted|here)|unchanged|same as before)"
    r"[^\w\n]{0,3}(?:$|[\])>…]|\.\.\.)",
    re.IGNORECASE | re.MULTILINE,
)


class NoSuchPassage(Invalid):
    """The passage to replace is not in the body. `nearest` is the closest part, or ""."""

    def __init__(self, nearest: str) -> None:
        super().__init__("`old` does not occur in the body, so nothing was changed.", field="old")
        self.nearest = nearest


def replaced(body: str, old: str, new: str) -> str:
    """Return the body with `new` in place of `old`. Refuse unless `old` occurs exactly once."""
    old = text.unix_lines(old)
    if not old:
        raise Invalid("`old` is empty. Pass the exact text to replace.", field="old")
    starts = _starts(body, old)
    if not starts:
        raise NoSuchPassage(_nearest(body, old))
    if len(starts) > 1:
        line_numbers = [body.count("\n", 0, start) + 1 for start in starts[:_LINES_NAMED]]
        lines = ", ".join(map(str, dict.fromkeys(line_numbers)))
        raise Invalid(
            f"`old` occurs {len(starts):,} times (first on line {lines}), so nothing was changed. "
            "Add the text around it, so that it occurs once.",
            field="old",
        )
    return body[: starts[0]] + text.unix_lines(new) + body[starts[0] + len(old) :]


def loss(before: str, after: str) -> str:
    """Return a warning if the new body seems to have lost text by mistake, or else ""."""
    sizes = f"went from {len(before):,} to {len(after):,} characters"
    if before and len(_PLACEHOLDER.findall(after)) > len(_PLACEHOLDER.findall(before)):
        return f"The body {sizes}, and has a placeholder where text may have been."
    if len(before) >= limits.WATCHED_BODY_CHARS and 2 * len(after) < len(before):
        return f"The body {sizes}."
    return ""


def _starts(body: str, old: str) -> list[int]:
    """Return each position of `old` in the body. Overlaps count: `aa` is twice in `aaa`."""
    starts = []
    start = body.find(old)
    while start >= 0:
        starts.append(start)
        start = body.find(old, start + 1)
    return starts


def _nearest(body: str, old: str) -> str:
    """Return the lines of the body that are most like `old`, or "" if none is close."""
    found = fuzz.partial_ratio_alignment(old[:_COMPARED_CHARS], body, score_cutoff=_LEAST_LIKENESS)
    if found is None:
        return ""
    end = found.dest_start + min(len(old), 10 * _COMPARED_CHARS)
    before = body[max(found.dest_start - _CONTEXT_CHARS, 0) : found.dest_start].rpartition("\n")[2]
    after = body[end : end + _CONTEXT_CHARS].partition("\n")[0]
    return before + body[found.dest_start : end] + after
