"""Edits JSON that may hold comments and trailing commas, and leaves every other character as it is."""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]  # The way to a value, from the top.

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int  # Of the key, if it has one.
    value: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_plain(_or_empty(text)))


def put(text: str, keys: Keys, value: Any) -> str:
    """Makes missing parents. An index past the end of a list appends."""
    text = _or_empty(text)
    plain = _plain(text)
    opening = plain.index("{")
    for depth, key in enumerate(keys):
        item = _find(plain, opening, key)
        if item is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, opening, key, value)
        opening = item.value
    assert item
    return (
        text[: item.value] + _written(text, value, _indent_at(text, item.start)) + text[item.end :]
    )


def remove(text: str, keys: Keys) -> str:
    """Also removes the parents that this leaves with nothing in them, not even a comment."""
    plain = _plain(text)
    opening = plain.index("{")
    for key in keys[:-1]:
        parent = _find(plain, opening, key)
        assert parent
        opening = parent.value
    items, closing = _items(plain, opening)
    item = _find(plain, opening, keys[-1])
    assert item
    if len(items) == 1 and not (text[opening + 1 : item.start] + text[item.end : closing]).strip(
        ", \t\r\n"
    ):
        return remove(text, keys[:-1]) if keys[:-1] else text[: opening + 1] + text[closing:]
    comma = _comma_after(text, item)
    if comma is not None:
        return _cut(text[:comma] + text[comma + 1 :], item)
    comma = _comma_after(text, items[-2]) if len(items) > 1 else None
    text = _cut(text, item)
    return text if comma is None else text[:comma] + text[comma + 1 :]


def _or_empty(text: str) -> str:
    if _blanked(_COMMENT, text).strip():
        return text
    return text + ("\n" if text and not text.endswith("\n") else "") + "{}\n"


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(
        lambda match: re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0], text
    )


def _plain(text: str) -> str:
    """Strict JSON, with everything in the same position."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _next(plain: str, position: int) -> int:
    between = _BETWEEN.match(plain, position)
    assert between
    return between.end()


def _items(plain: str, opening: int) -> tuple[list[_Item], int]:
    """What the object or list that opens there holds, and where it closes."""
    items: list[_Item] = []
    start = _next(plain, opening + 1)
    while plain[start] not in "]}":
        key = len(items)
        value = start
        if plain[opening] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value = _next(plain, key_end)
        _, end = _DECODER.raw_decode(plain, value)
        items.append(_Item(key, start, value, end))
        start = _next(plain, end)
    return items, start


def _find(plain: str, opening: int, key: str | int) -> _Item | None:
    items, _ = _items(plain, opening)
    return next(
        (item for item in reversed(items) if item.key == key), None
    )  # Of two, the last counts.


def _comma_after(text: str, item: _Item) -> int | None:
    rest = _blanked(_COMMENT, text[item.end :]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _cut(text: str, item: _Item) -> str:
    before = text[: item.start]
    after = text[item.end :]
    gap = before[len(before.rstrip()) :]
    # What follows on the item's line must not move up, where it could join a comment.
    keeps_line = "\n" in gap and after.partition("\n")[0].strip()
    return (before if keeps_line else before.rstrip()) + after


def _append(text: str, opening: int, key: str | int, value: Any) -> str:
    items, closing = _items(_plain(text), opening)
    head = text[:closing].rstrip()
    gap = text[len(head) : closing]
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    ending = ""
    if items and _comma_after(text, items[-1]) is None:
        head = f"{head[: items[-1].end]},{head[items[-1].end :]}"
    elif items:
        ending = ","
    if items and "\n" not in gap:
        return f"{head} {label}{json.dumps(value, ensure_ascii=False)}{ending}{gap}{text[closing:]}"
    outer = _indent_at(text, opening)
    indent = _indent_at(text, items[-1].start) if items else outer + _step(text)
    line = _newline(text) + indent + label + _written(text, value, indent) + ending
    return head + line + (gap if "\n" in gap else _newline(text) + outer) + text[closing:]


def _written(text: str, value: Any, indent: str) -> str:
    is_flat = isinstance(value, list) and all(isinstance(each, str) for each in value)
    written = json.dumps(value, indent=None if is_flat else _step(text), ensure_ascii=False)
    return written.replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _step(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
