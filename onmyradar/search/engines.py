"""The databases' own full-text engines, FTS5 and tsvector, behind one interface.

They neither tokenize nor rank, so both give the same results. Terms hold no quote, backslash or underscore, so they
cannot change an engine's query.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db import connection, connections, transaction

from onmyradar.core import disk, rows

# By term, its weight in each entry that holds it.
Postings = defaultdict[str, dict[int, int]]

_AFTER_ALL = chr(0x10FFFF)
_RANGES_AT_ONCE = 200  # SQLite joins at most 500 selects.
_MERGED_PAGES = 500
_TOKENS = "replace({0}.terms, ' ', ' ' || {0}.scope || '_')"
_TRIGGERS = {
    "search_entry_added": f"""AFTER INSERT ON search_entry BEGIN
        INSERT INTO search_terms(rowid, tokens) VALUES (new.id, {_TOKENS.format("new")});
    END""",
    "search_entry_removed": f"""AFTER DELETE ON search_entry BEGIN
        INSERT INTO search_terms(search_terms, rowid, tokens) VALUES ('delete', old.id, {_TOKENS.format("old")});
    END""",
}


def listing(scopes: Collection[str]) -> tuple[list[int], list[str], list[int], list[str]]:
    """The ids, keys, lengths and names of their entries. Four joined values cost half of what the rows do."""
    joined = "group_concat({})" if connection.vendor == "sqlite" else "string_agg({}::text, ',')"
    columns = ", ".join(map(joined.format, ("id", '"key"', "length", "name")))
    select = f"SELECT {columns} FROM search_entry WHERE scope IN ({', '.join(['%s'] * max(len(scopes), 1))})"
    ids, keys, lengths, names = rows.selected(select, *scopes or [""])[0]
    if not ids:
        return [], [], [], []
    return _numbers(ids), keys.split(","), _numbers(lengths), names.split(",")


def postings(scopes: Collection[str], terms: Collection[str], prefixes: Collection[str] = ()) -> Postings:
    """Of these terms, and of all that start with one of the prefixes."""
    if connection.vendor != "sqlite":
        return postings_in(_rows_holding(scopes, terms, prefixes), terms, prefixes)
    found = Postings(dict)
    select = "SELECT term, group_concat(doc) FROM search_postings WHERE term >= %s AND term < %s GROUP BY term"
    for token, entries in _in_ranges(select, scopes, [*(f"{term}_" for term in terms), *prefixes]):
        _, term, weight = token.split("_")
        found[term].update(dict.fromkeys(_numbers(entries), int(weight)))
    return found


def stressing(scope: str, terms: Collection[str]) -> list[int]:
    """Each entry, once for every term to which it gives a weight above 1."""
    return [entry for held in postings([scope], terms).values() for entry, weight in held.items() if weight > 1]


def vocabulary(scopes: Collection[str], prefix: str) -> set[str]:
    if connection.vendor != "sqlite":
        return set(postings(scopes, (), [prefix]))
    select = "SELECT term FROM search_vocabulary WHERE term >= %s AND term < %s"
    return {token.split("_")[1] for (token,) in _in_ranges(select, scopes, [prefix])}


def containing(scopes: Collection[str], parts: Collection[str]) -> list[tuple[int, str]]:
    """The id and terms of each entry with a term that holds one of the parts. No index helps with that."""
    if not (scopes and parts):
        return []
    holds = " OR ".join(["terms LIKE %s"] * len(parts))
    select = f"SELECT id, terms FROM search_entry WHERE scope IN ({', '.join(['%s'] * len(scopes))}) AND ({holds})"
    return rows.selected(select, *scopes, *(f"%{part}%" for part in parts))


def postings_in(rows: Iterable[tuple[int, str]], terms: Collection[str], prefixes: Collection[str]) -> Postings:
    """The same, read from pairs of an entry's id and terms."""
    wanted = "|".join([*terms, *(f"{prefix}[^_]*" for prefix in prefixes)])
    pattern = re.compile(f" ({wanted})_([0-9]+)")
    found = Postings(dict)
    for entry, text in rows:
        for term, weight in pattern.findall(text):
            found[term][entry] = int(weight)
    return found


def drop_removed_terms() -> None:
    """FTS5 only marks removed terms, and keeps them until it merges its segments."""
    if connection.vendor != "sqlite":
        return
    pages = -_MERGED_PAGES  # A negative number starts a merge of all segments, and a positive one goes on with it.
    while True:
        before = rows.number("SELECT total_changes()")
        rows.selected("INSERT INTO search_terms(search_terms, rank) VALUES ('merge', %s)", pages)
        if rows.number("SELECT total_changes()") - before < 2:
            return
        pages = _MERGED_PAGES
        disk.give_way()


def restore_triggers(using: str, **_: object) -> None:
    """After every migrate: SQLite drops a table's triggers without a word when a migration rebuilds it."""
    if connections[using].vendor != "sqlite":
        return
    with transaction.atomic(using), connections[using].cursor() as cursor:
        present = {name for (name,) in cursor.execute("SELECT name FROM sqlite_master").fetchall()}
        if "search_terms" not in present or present.issuperset(_TRIGGERS):
            return
        for name, definition in _TRIGGERS.items():
            cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {name} {definition}")
        # Entries may have come and gone while there were none.
        cursor.execute("INSERT INTO search_terms(search_terms) VALUES ('delete-all')")
        cursor.execute(f"INSERT INTO search_terms(rowid, tokens) SELECT id, {_TOKENS.format('e')} FROM search_entry e")


def _numbers(listed: str) -> list[int]:
    return json.loads(f"[{listed}]")  # Twice as quick as splitting.


def _in_ranges(select: str, scopes: Collection[str], starts: Collection[str]) -> list[Any]:
    """FTS5 holds `scope_term_weight`, so a range of its tokens gives weights without reading any row."""
    ranges = [f"{scope}_{start}" for scope in scopes for start in starts]
    found = []
    for at in range(0, len(ranges), _RANGES_AT_ONCE):
        batch = ranges[at : at + _RANGES_AT_ONCE]
        bounds = [bound for start in batch for bound in (start, start + _AFTER_ALL)]
        found += rows.selected(" UNION ALL ".join([select] * len(batch)), *bounds)
    return found


def _rows_holding(scopes: Collection[str], terms: Collection[str], prefixes: Collection[str]) -> list[tuple[int, str]]:
    wanted = " | ".join([*(f"'{term}'" for term in terms), *(f"'{prefix}':*" for prefix in prefixes)])
    if not (scopes and wanted):
        return []
    select = "SELECT id, terms FROM search_entry WHERE scope = ANY(%s) AND lexemes @@ %s::tsquery"
    return rows.selected(select, list(scopes), wanted)
