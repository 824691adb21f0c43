"""Writes a moved path's new place into a text, in the form in which the old one was written."""

import posixpath
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from onmyradar.core import paths

_CHANGE_OF_FOLDER = re.compile(r"\b(?:cd|pushd) +[\"']?([^\s\"'`;&|)]+)")
_LEAD = re.compile(r"(?:\.\.?[/\\]|@[/\\])*\Z")
_LONGEST_LEAD = 120


class Move(NamedTuple):
    old: str
    new: str
    # These mentions are known to mean `old`.
    spellings: Collection[str]


class Rewritten(NamedTuple):
    text: str
    # Each pair is a spelling before and after.
    replaced: list[tuple[str, str]]


def rewritten(text: str, moves: Collection[Move], place_of: Callable[[str], str]) -> Rewritten:
    """Return the text with each moved path at its new place, and what was replaced.

    `place_of` says where a folder is now, which is usually where it was.
    """
    pieces = []
    replaced = []
    done = 0
    for path, start, end in sorted(paths.located_in(text), key=lambda mention: mention[1]):
        if start < done:
            continue
        lead = _lead_of(text[max(done, start - _LONGEST_LEAD) : start])
        start -= len(lead)
        old = text[start:end]
        new = _spelling(moves, lead.replace("\\", "/"), path, text[:start], place_of)
        if "\\" in old:
            new = new.replace("/", "\\")
        if new not in ("", old):
            pieces += [text[done:start], new]
            replaced.append((old, new))
            done = end
    return Rewritten("".join(pieces) + text[done:], replaced)


def _spelling(
    moves: Collection[Move], lead: str, path: str, before: str, place_of: Callable[[str], str]
) -> str:
    """Return the new spelling of a mentioned path, or "" if it means nothing that moved.

    `lead` is the `../` or `@/` in front of the path, and is replaced with it. `before` is the text
    up to there.
    """
    # A path that is only a tail was written from inside some folder. A `cd` tells best which one.
    for move in moves:
        if lead in ("", "./") and move.old.endswith(f"/{path}"):
            folder = move.old.removesuffix(f"/{path}")
            if _has_entered(before, [folder, place_of(folder)]):
                return _seen_from(place_of(folder), lead, move.new)
    for move in moves:
        if path not in move.spellings:
            continue
        if path.endswith(move.old):
            return lead + path.removesuffix(move.old) + move.new
        folder = place_of(move.old.removesuffix(f"/{path}"))
        if lead.startswith(".") or move.new.startswith(f"{folder}/"):
            return _seen_from(folder, lead, move.new)
        return move.new  # It has left the folder, and nothing says that the reader stands there.
    return ""


def _seen_from(folder: str, lead: str, path: str) -> str:
    """Return the path as written from inside the folder, starting with `lead`."""
    if path.startswith(f"{folder}/"):
        return lead + path.removeprefix(f"{folder}/")
    return posixpath.normpath(lead + posixpath.relpath(f"/{path}", f"/{folder}"))


def _lead_of(before: str) -> str:
    """Return the run of `./`, `../` or `@/` with which the text ends, or ""."""
    found = _LEAD.search(before)
    return found[0] if found else ""


def _has_entered(before: str, folders: list[str]) -> bool:
    """Say whether the paragraph's last `cd` so far leads into one of the folders."""
    entered = _CHANGE_OF_FOLDER.findall(before.rpartition("\n\n")[2])
    if not entered:
        return False
    target = paths.cleaned(entered[-1])
    return any(
        paths.ends_with(folder, target) or paths.ends_with(target, folder) for folder in folders
    )
