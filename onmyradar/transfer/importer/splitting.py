"""Splits a body that is too long for one memory."""

from onmyradar.core import limits, text
from onmyradar.core.markdown import syntax
from onmyradar.transfer.formats.memory_files import MemoryFile

# Each part leaves room for its links to the parts before and after it.
_ROOM = limits.BODY_CHARS - 2 * (limits.NAME_CHARS + 30)


_BEST_FIRST = ("heading", "paragraph", "indented paragraph", "line", "word")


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


def part_name(name: str, part: int) -> str:
    if part:
        return text.with_suffix(name, f"-part-{part + 1}")
    return name


def contents(note: MemoryFile, bodies: list[str], names: list[str]) -> list[dict[str, str]]:
    """Return the content of each part's memory, with links to the part before and after it."""
    parts = []
    for part, body in enumerate(bodies):
        whole = note.description
        if part:
            whole = f"Part {part + 1} of {len(bodies)}: {whole}"
            body = f"Continued from [[{names[part - 1]}]].\n\n{body}"
        if part + 1 < len(bodies):
            body += f"\n\nContinued in [[{names[part + 1]}]]."
        short = text.shorten(whole, limits.DESCRIPTION_CHARS)
        full = whole if short != whole and not part else ""
        when = "" if part else note.when
        parts.append(
            {
                "type": note.type,
                "description": short,
                "full_description": full,
                "when": when,
                "until": note.until,
                "body": body,
            }
        )
    return parts


def _best_cut(window: str) -> int:
    """Find a cut in the window's second half: at a heading, else a paragraph, line or word."""
    # This keeps the last place of each sort.
    cuts = {"word": window.rfind(" ", len(window) // 2) + 1 or len(window)}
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
    return next(cuts[sort] for sort in _BEST_FIRST if sort in cuts)
