"""Patterns of paths, as in .gitignore: `*` and `?` stay within a name, and `**` crosses folders. Brackets are plain."""

import re
from fnmatch import fnmatchcase


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def for_git(pattern: str) -> str:
    return re.sub(r"[\[\\]", r"\\\g<0>", _anchored(pattern))


def covers(pattern: str, path: str) -> bool:
    """Whether the path, or a folder above it, is the pattern or matches it."""
    if not is_glob(pattern):
        return f"{path}/".startswith(f"{pattern}/")
    names = path.split("/")
    reached = {0}  # How many of the path's names the pattern can have taken so far.
    for part in _anchored(pattern).replace("[", "[[]").split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True


def _anchored(pattern: str) -> str:
    return pattern if "/" in pattern else f"**/{pattern}"
