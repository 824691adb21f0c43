"""Splits a body that is too long for one memory."""

from onmyradar.core import limits
from onmyradar.core.markdown import syntax
from onmyradar.core.memo import remembered

_ROOM = limits.BODY_CHARS - 2 * (limits.NAME_CHARS + 30)  # Less the links to the part before and after.


@remembered
def split(body: str) -> list[str]:
    if len(body) <= limits.BODY_CHARS:
        return [body]
    parts = []
    start = 0
    while len(body) - start > _ROOM:
        end = start + _best_cut(body[start : start + _ROOM])
        parts.append(body[start:end].strip("\n"))
        start = end
    return [*parts, body[start:].strip("\n")]


def link_up(parts: list[str], names: list[str]) -> list[str]:
    before = ["", *(f"Continued from [[{name}]].\n\n" for name in names[:-1])]
    after = [*(f"\n\nContinued in [[{name}]]." for name in names[1:]), ""]
    return ["".join(pieces) for pieces in zip(before, parts, after, strict=True)]


def _best_cut(window: str) -> int:
    """In the window's second half: before a heading, else a paragraph, else a line, else a word."""
    cuts = {"word": window.rfind(" ", len(window) // 2) + 1 or len(window)}  # The last place of each sort.
    offset = 0
    after_blank = False
    for line, is_code in syntax.lines_with_code_flag(window):
        if offset > len(window) // 2:
            cuts["line"] = offset
            if after_blank and not is_code:
                cuts["indented paragraph" if line[0].isspace() else "paragraph"] = offset
            if line.startswith("#") and not is_code:
                cuts["heading"] = offset
        offset += len(line)
        after_blank = not line.strip()
    return next(cuts[sort] for sort in ("heading", "paragraph", "indented paragraph", "line", "word") if sort in cuts)
