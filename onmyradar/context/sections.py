"""Takes a load apart into sections of entries.

A hook can then send it in parts, or send only what has changed.
"""

import re
from typing import NamedTuple

from django.utils.crypto import salted_hmac

from onmyradar.context.load import Load
from onmyradar.context.quoting import MARK
from onmyradar.context.short_load import Measure

_CONTINUED = " · continued"
# The lines that open a part take at most this much.
_OPENING_CHARS = 300
_AGE = re.compile(r" · (now|\d+[mhdy])(?= · |$)", re.MULTILINE)
_NAME = re.compile(r"- (?:\[\w+\] )?(\S+) \((?:r\d+|suspect)\)")

# This maps the digest of each entry that a conversation was given to the name of its memory or
# brief, or to "".
Digests = dict[str, str]


class Section(NamedTuple):
    heading: str
    entries: list[str]  # Each is a line with the text that is quoted under it, or a whole passage.


def of_load(load: Load) -> list[Section]:
    """Split a load into its sections, each with a heading and entries."""
    fixed = load.fixed
    sections = [Section(fixed.heading, [fixed.prompt])]
    for passage in filter(None, [fixed.squad, fixed.rules, fixed.rejected]):
        heading, _, rest = passage.partition("\n")
        sections.append(Section(heading, [rest]))
    # In the remaining parts, all that people and agents wrote is quoted or inside a line, so it
    # cannot pass for a heading.
    for text in re.split(r"\n+(?=## )", f"{fixed.briefs}\n{load.within_budget}".strip("\n")):
        if text:
            lines = re.split(rf"\n+(?!{MARK})", text)
            sections.append(Section("\n".join(lines[:2]), lines[2:] or [""]))
    if load.left_out_notice:
        sections.append(Section(load.left_out_notice, [""]))
    return sections


def in_parts(
    sections: list[Section], *, session_id: str, subject: str, size: int, width: Measure
) -> list[str]:
    """Pack the sections into texts of at most `size`, as `width` measures it.

    Each text has the session id and the headings of what it holds.
    """
    room = size - _OPENING_CHARS
    bodies = [""]
    for heading, entries in sections:
        pieces = []
        for entry in entries:
            pieces += _pieces(entry, room - width(heading) - 4, width)
        above = f"\n\n{heading}"
        for piece in pieces:
            line = f"\n{piece}" if piece else ""
            if width(bodies[-1] + above + line) > room:
                bodies.append("")
                above = f"\n\n{heading}"
            bodies[-1] += above + line
            above = ""
    parts = []
    for number, body in enumerate(bodies, start=1):
        place = ""
        if len(bodies) > 1:
            place = f", part {number} of {len(bodies)}. The parts may arrive in any order"
        parts.append(f"session: {session_id}\nOn My Radar: {subject}{place}.{body}")
    return parts


def digests_of(sections: list[Section]) -> Digests:
    """Map each entry's digest to the name of its memory or brief, or to ""."""
    digests = {}
    for heading, entries in sections:
        for entry in entries:
            named = _NAME.match(entry)
            digests[_digest(heading, entry)] = named[1] if named else ""
    return digests


def changed_since(given: Digests, sections: list[Section]) -> list[Section]:
    """Return the entries that are new or differ, and a section naming those that have gone."""
    changed = []
    for heading, entries in sections:
        if new := [entry for entry in entries if _digest(heading, entry) not in given]:
            changed.append(Section(heading, new))
    if gone := set(given.values()) - set(digests_of(sections).values()) - {""}:
        heading = (
            "## No longer in the load\nForgotten, or past the budget. "
            "Check with agent_recall before you rely on one."
        )
        changed.append(Section(heading, [f"- {name}" for name in sorted(gone)]))
    return changed


def _pieces(entry: str, room: int, width: Measure) -> list[str]:
    """Cut an entry into pieces that fit in `room`.

    Quoted text stays quoted, under a repeat of its line.
    """
    first_line, _, under_it = entry.partition("\n")
    is_quoted = under_it.startswith(MARK) and width(first_line) < room // 4
    pieces = []
    while width(entry) > room:
        pieces.append(width.opening(entry, room))
        entry = entry.removeprefix(pieces[-1])
        if entry.startswith("\n"):
            entry = entry[1:]
        elif is_quoted:
            entry = MARK + entry
        if is_quoted:
            entry = f"{first_line}{_CONTINUED}\n{entry}"
    return [*pieces, entry]


def _digest(heading: str, entry: str) -> str:
    """Return a digest of an entry that ignores its age, so that time changes nothing.

    The server's key keeps anyone from testing a guess at the text.
    """
    without_age = f"{heading}\n{_AGE.sub('', entry)}"
    return salted_hmac("load", without_age, algorithm="sha256").hexdigest()[:16]
