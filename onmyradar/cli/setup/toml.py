"""The functions of `jsonc`, for TOML.

tomlkit counts the comments above a table as part of the table before it, so it would part them from theirs, or remove
them with ours. Whole lines are therefore added and removed here, wherever that gives the same values as tomlkit does.
"""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

from onmyradar.cli.setup.jsonc import Keys

# The lines under a header, down to the last that is neither blank nor a comment.
_BODY = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*+\n?+)*+"


def loads(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, keys: Keys, value: Any) -> str:
    wanted = loads(text)
    _parent(wanted, keys)[keys[-1]] = value
    newline = "\r\n" if "\r\n" in text else "\n"
    if isinstance(value, dict):
        table = f"[{'.'.join(map(str, keys))}]\n{tomlkit.dumps(value)}".replace("\n", newline)
        by_lines = text + newline + table if text else table
    else:
        line = tomlkit.dumps({str(keys[-1]): value}).replace("\n", newline)
        by_lines = re.sub(
            rf"(?m)^{_header(keys[:-1])}\].*\n{_BODY}", lambda table: table[0] + line, text
        )
    if _holds(by_lines, wanted):
        return by_lines
    document = tomlkit.parse(text)
    if isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        value = inline
    _parent(document, keys)[keys[-1]] = value
    return document.as_string()


def remove(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    del _parent(document, keys)[keys[-1]]
    table = rf"{_header(keys)}[.\]].*\n{_BODY}"
    by_lines = re.sub(rf"\r?\n{table}\Z", "", text)  # With the line end that `put` set before it.
    by_lines = re.sub(rf"(?m)^(?:\r?\n)?{table}", "", by_lines)
    return by_lines if _holds(by_lines, loads(document.as_string())) else document.as_string()


def _parent(table: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    return table


def _header(keys: Keys) -> str:
    """A pattern for a table's header, up to its closing bracket."""
    return r"[ \t]*\[" + r"\.".join(
        rf"""[ \t]*["']?{re.escape(str(key))}["']?[ \t]*""" for key in keys
    )


def _holds(text: str, values: Any) -> bool:
    with suppress(ValueError):
        return loads(text) == values
    return False
