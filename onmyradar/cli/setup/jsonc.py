"""Edits JSON that may hold comments and trailing commas, and changes no other character."""

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]  # These lead from the top of a file to one value.

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int  # An item of an object starts at its key.
    value: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_strict_json(_with_top_object(text)))


def put(text: str, keys: Keys, value: Any) -> str:
    """Return the text with a value set, and any missing parents. An index past the end appends."""
    text = _with_top_object(text)
    plain = _strict_json(text)
    opening = plain.index("{")
    for depth, key in enumerate(keys):
        item = _find(plain, opening, key)
        if item is None:
            for inner in reversed(keys[depth + 1 :]):
                if isinstance(inner, int):
                    value = [value]
                else:
                    value = {inner: value}
            return _append(text, opening, key, value)
        opening = item.value
    assert item
    written = _format_value(text, value, _indent_at(text, item.start))
    return text[: item.value] + written + text[item.end :]


def remove(text: str, keys: Keys) -> str:
    """Return the text without a value, and without the parents that this leaves wholly empty."""
    plain = _strict_json(text)
    opening = plain.index("{")
    for key in keys[:-1]:
        parent = _find(plain, opening, key)
        assert parent
        opening = parent.value
    items, closing = _items(plain, opening)
    item = _find(plain, opening, keys[-1])
    assert item
    around = text[opening + 1 : item.start] + text[item.end : closing]
    if len(items) == 1 and not around.strip(", \t\r\n"):
        if len(keys) > 1:
            return remove(text, keys[:-1])
        return text[: opening + 1] + text[closing:]
    comma = _comma_after(text, item)
    if comma is not None:
        return _cut(text[:comma] + text[comma + 1 :], item)
    if len(items) > 1:
        comma = _comma_after(text, items[-2])
    text = _cut(text, item)
    if comma is None:
        return text
    return text[:comma] + text[comma + 1 :]


def _with_top_object(text: str) -> str:
    if _blanked(_COMMENT, text).strip():
        return text
    if text and not text.endswith("\n"):
        text += "\n"
    return text + "{}\n"


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Return the text with spaces in place of whatever the pattern's group matches."""

    def blank(match: re.Match[str]) -> str:
        if match[1]:
            return re.sub(r"[^\n]", " ", match[0])
        return match[0]

    return pattern.sub(blank, text)


def _strict_json(text: str) -> str:
    """Return strict JSON that has everything in the same position."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _next_token(plain: str, position: int) -> int:
    between = _BETWEEN.match(plain, position)
    assert between
    return between.end()


def _items(plain: str, opening: int) -> tuple[list[_Item], int]:
    """Return the items of the object or list that opens there, and where it closes."""
    items: list[_Item] = []
    start = _next_token(plain, opening + 1)
    while plain[start] not in "]}":
        key = len(items)
        value = start
        if plain[opening] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value = _next_token(plain, key_end)
        _, end = _DECODER.raw_decode(plain, value)
        items.append(_Item(key, start, value, end))
        start = _next_token(plain, end)
    return items, start


def _find(plain: str, opening: int, key: str | int) -> _Item | None:
    items, _ = _items(plain, opening)
    for item in reversed(items):  # If a key is repeated, the last one counts.
        if item.key == key:
            return item
    return None


def _comma_after(text: str, item: _Item) -> int | None:
    rest = _blanked(_COMMENT, text[item.end :]).lstrip()
    if rest.startswith(","):
        return len(text) - len(rest)
    return None


def _cut(text: str, item: _Item) -> str:
    before = text[: item.start]
    after = text[item.end :]
    gap = before[len(before.rstrip()) :]
    # What follows on the item's line must not move up, where it could join a comment.
    if "\n" in gap and after.partition("\n")[0].strip():
        return before + after
    return before.rstrip() + after


def _append(text: str, opening: int, key: str | int, value: Any) -> str:
    items, closing = _items(_strict_json(text), opening)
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
    if items:
        indent = _indent_at(text, items[-1].start)
    else:
        indent = outer + _indent_step(text)
    line = _newline(text) + indent + label + _format_value(text, value, indent) + ending
    if "\n" not in gap:
        gap = _newline(text) + outer
    return head + line + gap + text[closing:]


def _format_value(text: str, value: Any, indent: str) -> str:
    is_flat = isinstance(value, list) and all(isinstance(each, str) for each in value)
    written = json.dumps(value, indent=None if is_flat else _indent_step(text), ensure_ascii=False)
    return written.replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _indent_step(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
