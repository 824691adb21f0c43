"""The databases' own full-text engines, FTS5 and tsvector, asked one question: which entries hold any of these?

They neither tokenize nor rank, so both give the same results.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db import connection

_COLUMNS = "entry.key, entry.name, entry.length, entry.weights, entry.terms"
_SQLITE = (
    f"SELECT {_COLUMNS} FROM search_terms JOIN search_entry entry ON entry.id = search_terms.rowid "
    "WHERE search_terms MATCH %s"
)
_POSTGRESQL = f"SELECT {_COLUMNS} FROM search_entry entry WHERE lexemes @@ %s::tsquery"


class Row(NamedTuple):
    key: str
    name: str
    length: int
    weights: bytes
    terms: str


def holding(
    scopes: Collection[str], terms: Collection[str], prefixes: Collection[str] = (), *, newest: int | None = None
) -> list[Row]:
    if not scopes or not (terms or prefixes):
        return []
    # Terms and scopes hold no quote or backslash, so they cannot change the engine's query.
    if connection.vendor == "sqlite":
        sql, order, whole, start, either, both = _SQLITE, "search_terms.rowid", '"{}"', '"{}"*', " OR ", " AND "
    else:
        sql, order, whole, start, either, both = _POSTGRESQL, "entry.id", "'{}'", "'{}':*", " | ", " & "
    wanted = either.join([*map(whole.format, terms), *map(start.format, prefixes)])
    if newest:
        sql += f" ORDER BY {order} DESC LIMIT {newest:d}"
    with connection.cursor() as cursor:
        cursor.execute(sql, [f"({either.join(map(whole.format, scopes))}){both}({wanted})"])
        return list(map(Row._make, cursor.fetchall()))


def drop_removed_terms() -> None:
    """FTS5 only marks removed terms, and keeps them until it merges its segments."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO search_terms(search_terms) VALUES ('optimize')")
