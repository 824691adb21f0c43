"""Edits TOML and keeps its comments. It has the same functions as `jsonc`.

tomlkit counts the comments above a table as the end of the table before it. The functions here
take care that such comments stay where they are.
"""

import tomllib
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import InlineTable, Table

from onmyradar.cli.setup.jsonc import Keys


def loads(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, keys: Keys, value: Any) -> str:
    """Return the text with a value set. A new table goes at the end of the file."""
    document = _parse(text)
    parent = _parent_table(document, keys)
    if isinstance(value, dict) and not isinstance(parent, InlineTable):
        for key in reversed(keys):
            value = {key: value}
        gap = "\n" if text else ""
        return text + _with_line_ends_of(text, gap + tomlkit.dumps(value))
    if isinstance(parent, Table):
        _set_above_last_comments(parent, str(keys[-1]), value)
    else:
        parent[keys[-1]] = value
    return _with_line_ends_of(text, document.as_string())


def remove(text: str, keys: Keys) -> str:
    """Return the text without a value or a table. A table's comment lines stay."""
    document = _parse(text)
    parent = _parent_table(document, keys)
    if isinstance(parent, InlineTable) or not isinstance(parent[keys[-1]], dict):
        del parent[keys[-1]]
        return _with_line_ends_of(text, document.as_string())
    before = document.as_string()
    _replace_with_its_comments(document, keys)
    after = document.as_string()
    if before.startswith(after):
        # The table was last, so the gap that `put` left before it goes too.
        after = after.removesuffix("\n")
    return _with_line_ends_of(text, after)


def _parse(text: str) -> Container:
    if _has_windows_line_ends(text):
        text = text.replace("\r\n", "\n")
    return tomlkit.parse(text)


def _with_line_ends_of(original: str, edited: str) -> str:
    if _has_windows_line_ends(original):
        return edited.replace("\n", "\r\n")
    return edited


def _has_windows_line_ends(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _parent_table(table: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        table = table.get(key, {})
    return table


def _set_above_last_comments(table: Table, key: str, value: Any) -> None:
    body = table.value.body
    comments = []
    while body and body[-1][0] is None:
        comments.append(body.pop())
    table[key] = value
    body.extend(reversed(comments))


def _replace_with_its_comments(container: Container, keys: Keys) -> None:
    """Replace every part of a table, since TOML lets one be written in several places."""
    for index, (key, item) in enumerate(container.body):
        if key is None or key.key != keys[0]:
            continue
        if len(keys) > 1:
            _replace_with_its_comments(item.value, keys[1:])
        else:
            container.body[index] = (None, tomlkit.ws(_comment_lines(item).lstrip("\n")))


def _comment_lines(table: Any) -> str:
    """Return the comments and blank lines of a table and of the tables in it."""
    lines = ""
    if isinstance(table, Table):
        for key, item in table.value.body:
            if key is None:
                lines += item.as_string()
            else:
                lines += _comment_lines(item)
    return lines
