"""The databases' own full-text engines, FTS5 and GIN, behind one interface.

They neither tokenize nor rank, so both give the same results. Terms hold no quote, backslash or underscore, so they
cannot change an engine's query.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db import connection, connections, transaction

from onmyradar.core import disk, rows
from onmyradar.search import change_numbers, lexicon
from onmyradar.search.models import Embedding

# By term, its weight in each entry that holds it.
Postings = defaultdict[str, dict[int, int]]
Listing = tuple[list[int], list[str], list[int], list[str]]

_MERGED_PAGES = 500
# FTS5 holds `scope_term_weight`, so a range of its tokens gives weights without reading any row.
_POSTINGS_IN_SQLITE = """
    SELECT (SELECT group_concat(held, ' ') FROM (
        SELECT term || ':' || group_concat(doc) AS held FROM search_postings
        WHERE term >= wanted.value || %s AND term < wanted.value || '_a' GROUP BY term
    )) FROM json_each(%s) wanted
"""
_TOKENS = "replace({0}.terms, ' ', ' ' || {0}.scope || '_')"
_TRIGGERS = {
    "search_entry_added": f"""AFTER INSERT ON search_entry BEGIN
        INSERT INTO search_terms(rowid, tokens) VALUES (new.id, {_TOKENS.format("new")});
    END""",
    "search_entry_removed": f"""AFTER DELETE ON search_entry BEGIN
        INSERT INTO search_terms(search_terms, rowid, tokens) VALUES ('delete', old.id, {_TOKENS.format("old")});
    END""",
}


def listing(scopes: Collection[str]) -> Listing:
    """The ids, keys, lengths and names of their entries."""
    listed = [columns for _, columns in listings(scopes)]
    ids, keys, lengths, names = (
        [value for columns in listed for value in columns[at]] for at in range(4)
    )
    return ids, keys, lengths, names  # type: ignore[return-value]


def listings(scopes: Collection[str]) -> Iterator[tuple[str, Listing]]:
    """The same, for each scope that has entries. Four joined values cost half of what the rows do."""
    joined = "group_concat({})" if connection.vendor == "sqlite" else "string_agg({}::text, ',')"
    columns = ", ".join(map(joined.format, ("id", '"key"', "length", "name")))
    select = f"SELECT scope, {columns} FROM search_entry WHERE scope IN {rows.marks(scopes)} GROUP BY scope"
    for scope, ids, keys, lengths, names in rows.selected(select, *scopes):
        yield scope, (_numbers(ids), keys.split(","), _numbers(lengths), names.split(","))


def has_name(scopes: Collection[str], name: str) -> bool:
    select = f"SELECT 1 FROM search_entry WHERE name = %s AND scope IN {rows.marks(scopes)} LIMIT 1"
    return bool(rows.selected(select, name, *scopes))


def postings(
    scopes: Collection[str], terms: Collection[str], prefixes: Collection[str] = ()
) -> Postings:
    """Of these terms, and of all that start with one of the prefixes."""
    tokens = {f"{scope}_{term}" for scope in scopes for term in terms}
    for scope, term in lexicon.Reader(scopes).starting(prefixes):
        tokens.add(f"{scope}_{term}")
    return postings_of(tokens)


def postings_of(tokens: Collection[str], *, needs_weight_one: bool = True) -> Postings:
    """A token is `scope_term`. One query, however many there are. Most weights are 1, and SQLite can skip those."""
    found = Postings(dict)
    if not tokens:
        return found
    if connection.vendor == "sqlite":
        listed = rows.selected(
            _POSTINGS_IN_SQLITE, "_" if needs_weight_one else "_10", json.dumps(sorted(tokens))
        )
        groups = [group.split(":") for (each,) in listed if each for group in each.split(" ")]
    else:
        groups = rows.selected(
            "SELECT * FROM search_postings(string_to_array(%s, ' '))", " ".join(tokens)
        )
    for token, entries in groups:
        _, term, weight = token.split("_")
        found[term].update(dict.fromkeys(_numbers(entries), int(weight)))
    return found


def stressing(scope: str, terms: Collection[str]) -> list[int]:
    """Each entry, once for every term to which it gives a weight above 1."""
    found = postings_of([f"{scope}_{term}" for term in terms], needs_weight_one=False)
    return [entry for weights in found.values() for entry, weight in weights.items() if weight > 1]


def vocabulary(scopes: Collection[str], prefix: str) -> set[str]:
    return set(postings(scopes, (), [prefix]))


def postings_in(
    rows: Iterable[tuple[int, str]], terms: Collection[str], prefixes: Collection[str]
) -> Postings:
    """The same, read from pairs of an entry's id and terms."""
    wanted = "|".join([*terms, *(f"{prefix}[^_]*" for prefix in prefixes)])
    pattern = re.compile(f" ({wanted})_([0-9]+)")
    found = Postings(dict)
    for entry, text in rows:
        for term, weight in pattern.findall(text):
            found[term][entry] = int(weight)
    return found


def drop_removed_terms() -> None:
    """All that the index still has of earlier texts. FTS5 keeps removed terms until it merges its segments."""
    lexicon.drop_removed()
    change_numbers.drop_unused()
    Embedding.objects.filter(model="", digests__isnull=False).update(vectors=b"", digests=None)
    if connection.vendor != "sqlite":
        return
    pages = (
        -_MERGED_PAGES
    )  # A negative number starts a merge of all segments, and a positive one goes on with it.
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
        cursor.execute(
            f"INSERT INTO search_terms(rowid, tokens) SELECT id, {_TOKENS.format('e')} FROM search_entry e"
        )


def _numbers(listed: str) -> list[int]:
    return json.loads(f"[{listed}]")  # Twice as quick as splitting.
