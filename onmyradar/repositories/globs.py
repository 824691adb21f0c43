"""Match paths against patterns like those of .gitignore.

`*` and `?` stay within one name, and `**` crosses folders. Brackets have no special meaning.
"""

import re
from fnmatch import fnmatchcase


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def for_git(pattern: str) -> str:
    """Return the pattern as git needs it, with brackets and backslashes escaped."""
    return re.sub(r"[\[\\]", r"\\\g<0>", _anchored(pattern))


def covers(pattern: str, path: str) -> bool:
    """Say whether the path, or a folder above it, equals or matches the pattern."""
    if not is_glob(pattern):
        return f"{path}/".startswith(f"{pattern}/")
    names = path.split("/")
    # Each number is how many of the path's names the pattern may have matched so far.
    reached = {0}
    for part in _anchored(pattern).replace("[", "[[]").split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True


def _anchored(pattern: str) -> str:
    """Make a pattern without a slash match in every folder."""
    if "/" in pattern:
        return pattern
    return f"**/{pattern}"
