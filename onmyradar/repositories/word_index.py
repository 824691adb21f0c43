"""Keeps the words and assigned values of a mirror's code, so that a check reads only what changed.

It is a file of its own in the mirror's folder. A large repository has millions of words, which
would swell the database and its backups, and the file can always be made again from the mirror.
"""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from onmyradar.core import code_words
from onmyradar.core.code_words import Tally
from onmyradar.repositories.git import Mirror

_ROWS_AT_ONCE = 200_000
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS tally (word, value, count, PRIMARY KEY (word, value)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS head (id);
"""
_ADD = "INSERT INTO tally VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
# A change to how files are read needs a new name here, so that every index is made again.
_FILE_NAME = "words-2.sqlite3"


def tally_at(mirror: Mirror, head: str, names: Collection[str]) -> Tally:
    """Return the tally of these names at `head`. One that the code has lost is in it with 0."""
    file = mirror.folder / _FILE_NAME
    try:
        return _read(file, mirror, head, names)
    except sqlite3.DatabaseError:
        file.unlink(missing_ok=True)  # It may be damaged, so it gets one fresh start.
    try:
        return _read(file, mirror, head, names)
    except sqlite3.DatabaseError as error:
        raise OSError(f"The index of the code could not be written: {error}.") from None


def _read(file: Path, mirror: Mirror, head: str, names: Collection[str]) -> Tally:
    with closing(sqlite3.connect(file)) as index:
        index.executescript(_SCHEMA)
        with index:
            _bring_to(index, mirror, head)
        found = Tally()
        for name in names:
            for value, count in index.execute(
                "SELECT value, count FROM tally WHERE word = ?", [name]
            ):
                found[name, value] = count
        return found


def _bring_to(index: sqlite3.Connection, mirror: Mirror, head: str) -> None:
    """Add the files that `head` has, and take away those that they replace."""
    [indexed] = index.execute("SELECT id FROM head").fetchone() or [""]
    if indexed == head:
        return
    if not (indexed and mirror.full_id(indexed)):
        indexed = ""
        index.execute("DELETE FROM tally")
    [files] = mirror.changed_files([indexed, head])
    files = [file for file in files if code_words.is_code(file.path)]
    change = Tally()
    for file, (before, after) in zip(files, mirror.versions(files), strict=True):
        if file.after:
            change.update(code_words.tally(file.path, after))
        if file.before:
            change.subtract(code_words.tally(file.path, before))
        if len(change) > _ROWS_AT_ONCE:
            _add(index, change)
            change.clear()
    _add(index, change)
    index.execute("DELETE FROM head")
    index.execute("INSERT INTO head VALUES (?)", [head])


def _add(index: sqlite3.Connection, change: Tally) -> None:
    index.executemany(_ADD, sorted((*key, count) for key, count in change.items() if count))
