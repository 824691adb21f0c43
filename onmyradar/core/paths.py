"""Finds what may be the paths of files and folders in a text.

Only a repository can say which of them really are.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

_URL = r"\b[a-z][a-z0-9+]{1,15}://\S*"
_SEGMENT = r"[A-Za-z0-9_@$+.~-]{1,255}+"
# Frameworks name folders `[id]` and `(group)`.
_FURTHER = (
    rf"(?:[/\\](?:\[{{1,2}}[\w.]{{1,60}}\]{{1,2}}|\([\w.-]{{1,60}}\)(?=/))?+(?:{_SEGMENT})?+)"
)
_WORD = re.compile(rf"{_URL}|(?P<path>/?{_SEGMENT}{_FURTHER}{{0,40}}+)")
# Only backticks show where a path with spaces or other letters ends.
_IN_BACKTICKS = re.compile(r"`((?:[\w.-][\w .-]{0,100}+/){0,20}+[\w.-][\w .-]{0,100}+)`")
_FILE_NAME = re.compile(r"(?:[^.]{2}.*|\..+)?\.[^\W\d]\w{0,14}|\w\.[a-z]{2,4}|[A-Z]\w*file|LICENSE")
_START = re.compile(r"(?:@/?|\.\.?/)*+")
# Most words cannot be a path, and this passes over them without leaving the regex engine.
_MAY_HOLD_A_PATH = re.compile(r"(?<!\S)(?=[^\s./\\]*+[./\\]|\S*?(?:file|LICENSE))\S+")
_LONGEST_NAME = 255


def named_in(text: str) -> list[str]:
    """Return the paths that the text names, each once.

    One that starts with `/` is absolute, so only its end can be in a repository.
    """
    return list(dict.fromkeys(path for path, _, _ in located_in(text)))


def last_name(path: str) -> str:
    """Return the part of a path after its last slash."""
    return path.rpartition("/")[2]


def ends_with(path: str, tail: str) -> bool:
    """Say whether the path ends with `tail`, comparing whole names only."""
    return f"/{path}".endswith(f"/{tail}")


def new_place_of_folder(folder: str, moves: Sequence[tuple[str, str]]) -> str:
    """Return the folder to which most of this folder's files moved unchanged in layout, or "".

    `moves` has each file's old path and its new one, which is blank if it moved nowhere.
    """
    places: Counter[str] = Counter()
    for old, new in moves:
        inside = old.removeprefix(folder)
        if new.endswith(inside):
            places[new.removesuffix(inside)] += 1
    for place, count in places.items():
        if 2 * count > len(moves):
            return place
    return ""


def cleaned(path: str) -> str:
    """Return a path that a client gave in the form that `named_in` returns.

    It has forward slashes, and no drive, leading `../` or trailing slash.
    """
    path = path.strip().replace("\\", "/").rstrip("/")
    return re.sub(r"^(?:[A-Za-z]:(?=/)|(?:\.\.?/)+)", "", path)


def located_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each path in the text, with its start and end.

    A leading `../` or `@/` is left outside.
    """
    found = _unusual_in_backticks(text)
    for stretch in _MAY_HOLD_A_PATH.finditer(text):
        words = _WORD.finditer(text, *stretch.span())
        found += [(word["path"], word.start()) for word in words if word["path"]]
    for written, start in found:
        if (
            "." not in written
            and "/" not in written
            and "\\" not in written
            and not _FILE_NAME.fullmatch(written)
        ):
            continue
        if (
            written[0] == "."
            and start
            and (text[start - 1].isalnum() or text[start - 1] == "*" != text[start - 2])
        ):
            continue  # This is only an extension, as in `*.py`.
        if written[0] == "_" == written.rstrip(".")[-1:]:  # The underscores mark italics.
            start += 1
            written = written.rstrip(".")[1:-1]
        spelt = written.replace("\\", "/").rstrip(".")
        lead = _START.match(spelt)
        skipped = lead.end() if lead else 0
        path = spelt[skipped:].rstrip("/")
        name = last_name(path)
        if 0 < len(name) <= _LONGEST_NAME and ("/" in spelt or _FILE_NAME.fullmatch(name)):
            end = start + skipped + len(path)
            if path.startswith("~/"):
                path = path[1:]
            yield path, end - len(path), end


def _unusual_in_backticks(text: str) -> list[tuple[str, int]]:
    """Return each path in backticks that has spaces or non-ASCII letters, with its start."""
    if "`" not in text:
        return []
    found = []
    for match in _IN_BACKTICKS.finditer(text):
        written = match[1]
        if not written.isascii() or ("/" in written and " " in written):
            found.append((written, match.start(1)))
    return found
