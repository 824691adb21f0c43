"""Reads Claude Code's `MEMORY.md`: its pointers, and whatever else was written there."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from onmyradar.core import text
from onmyradar.core.markdown import syntax

INDEX_NAME = "MEMORY.md"
LINE_CHARS = 150
# Claude Code loads no more of the index than this.
_LOADED_LINES = 200
_LOADED_BYTES = 25_000
SURE_TO_LOAD = _LOADED_BYTES // (LINE_CHARS + 1)  # This counts lines of ASCII.
_TITLE_CHARS = 48
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])?\s*(?:\*\*)?")
_BARE_FILE = re.compile(r"`?([\w./-]+\.md)`?(?=\*\*|\s*$|\s*[-–—:])", re.IGNORECASE)
_HEADING = re.compile(r"#{1,6}\s")


class Pointer(NamedTuple):
    path: str
    hint: str


@dataclass(frozen=True)
class Index:
    pointers: list[Pointer]
    notes: str


def is_index(path: str) -> bool:
    return PurePosixPath(path).name.lower() == INDEX_NAME.lower()


def read(content: str, exists: Callable[[str], bool]) -> Index:
    pointers: list[Pointer] = []
    notes: list[str] = []
    headings: list[str] = []  # These are kept only if text follows them.
    for line, is_code in syntax.lines_with_code_flag(content):
        if not is_code and (pointer := _pointer(line, exists)):
            pointers.append(pointer)
        elif not is_code and _HEADING.match(line):
            level = len(line) - len(line.lstrip("#"))
            headings = [*(above for above in headings if not above.startswith("#" * level)), line]
        elif is_code or line.strip(" \t\n-*_="):
            notes += [f"{heading}\n" for heading in headings] + [line]
            headings = []
        elif notes and notes[-1].strip():
            notes.append("\n")
    return Index(pointers, "".join(notes).strip("\n"))


def sections(notes: str) -> list[str]:
    """Cut before each heading of the highest level that occurs twice, else before the last."""
    lines = list(syntax.lines_with_code_flag(notes))
    levels = {}
    for number, (line, is_code) in enumerate(lines):
        if not is_code and (heading := _HEADING.match(line)):
            levels[number] = len(heading[0])
    repeated = [level for level, uses in Counter(levels.values()).items() if uses > 1]
    deepest = min(repeated, default=max(levels.values(), default=0))
    starts = sorted(
        {0, len(lines), *(number for number, level in levels.items() if level <= deepest)}
    )
    texts = [line for line, _ in lines]
    pieces = ["".join(texts[start:end]).strip("\n") for start, end in pairwise(starts)]
    return [piece for piece in pieces if "\n" in piece or not _HEADING.match(piece)]


def mentioned(content: str, pointers: list[Pointer]) -> set[str]:
    """Return every file that the index leads to, also from the middle of a sentence."""
    return {pointer.path for pointer in pointers} | syntax.link_targets(content)


def pointer_line(title: str, path: str, hint: str, mark: str = "") -> str:
    """Put any mark in the label, because an import would keep a hint as the memory's own."""
    label = text.shorten(text.one_line(re.sub(r"[\[\]]", " ", title)), _TITLE_CHARS)
    if mark:
        label += f" ({mark})"
    line = _link_line(label, path)
    room = LINE_CHARS - len(line) - len(" - ")
    if room > 1:
        return f"{line} - {text.shorten(text.one_line(hint), room)}"
    return line


def suspect_line(name: str, path: str) -> str:
    return _link_line(f"{name} (suspect)", path)


def _link_line(label: str, path: str) -> str:
    return f"- [{label}]({path.replace(' ', '%20').replace('(', '%28').replace(')', '%29')})"


def cut_warning(content: str) -> str:
    """Say where Claude Code stops loading this index, or return "" if it loads it all."""
    lines = content.rstrip().split("\n")
    sizes = accumulate(text.byte_size(line) + 1 for line in lines[:_LOADED_LINES])
    loaded = sum(size <= _LOADED_BYTES + 1 for size in sizes)
    if loaded == len(lines):
        return ""
    return (
        f"Claude Code stops loading {INDEX_NAME} after line {loaded} of {len(lines):,}: "
        f"it reads {_LOADED_LINES} lines or {_LOADED_BYTES // 1_000} KB, whichever ends first."
    )


def _pointer(line: str, exists: Callable[[str], bool]) -> Pointer | None:
    rest = _BULLET.sub("", line, count=1)
    if link := syntax.FILE_LINK.match(rest):
        path = syntax.memory_file((link[1] or link[2]).replace("\\", "/"))
    elif (link := _BARE_FILE.match(rest)) and exists(link[1]):
        path = link[1]
    else:  # A line that names some other file is a note about that file.
        return None
    if not path:
        return None
    return Pointer(path, rest[link.end() :].removeprefix("**").strip().lstrip("-–—: "))
