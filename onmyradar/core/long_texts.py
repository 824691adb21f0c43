"""Shorten a pasted log or a command's output. A hook imports this, so it must stay quick to."""

import re

_VARYING = r"\w*\d\w*"  # Times, counts and ids make the lines of a log differ.


def condensed(text: str, size: int) -> str:
    """Return at most `size` characters of the text, keeping what is likeliest to matter.

    First the lines go that repeat an earlier one but for its numbers. Then the middle goes, since a
    question or an error is usually at one of the ends.
    """
    if len(text) <= size:
        return text
    distinct: dict[str, str] = {}
    for line in _ends(text, 50 * size).splitlines():
        distinct.setdefault(" ".join(re.sub(_VARYING, "", line[:300]).split()), line)
    return _ends("\n".join(distinct.values()), size)


def _ends(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    half = (size - 1) // 2
    return f"{text[:half]}\n{text[-half:]}"
