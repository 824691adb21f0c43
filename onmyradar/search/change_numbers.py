"""A scope's change number differs after every change to its memories, entries or vectors.

Triggers move it, so that no way of writing can forget to. It is random: a count would come back to an earlier value
after a rollback or a restore. Writers on PostgreSQL never wait for it. Each adds a row and removes those that no other
holds, and the number is all of a scope's rows together.
"""

from collections.abc import Collection, Iterator

from django.db import connection, connections, transaction
from django.db.models import Exists, OuterRef

from onmyradar.core import rows
from onmyradar.search.models import ChangeNumber, Entry

_TABLE = "search_changenumber"
_SCOPE_OF_ROW = {"search_entry": "{0}.scope", "memories_memory": "'memories' || {0}.agent_id"}
_ROWS_OF_EVENT = {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}
_MOVE = {
    "sqlite": [
        f"DELETE FROM {_TABLE} WHERE scope IN ({{0}})",
        f"INSERT INTO {_TABLE} (number, scope) SELECT random(), scope FROM ({{0}})",
    ],
    "postgresql": [
        f"""DELETE FROM {_TABLE} WHERE number = ANY(ARRAY(
            SELECT number FROM {_TABLE} WHERE scope = ANY(ARRAY({{0}})) FOR UPDATE SKIP LOCKED
        ))""",
        f"INSERT INTO {_TABLE} (number, scope) SELECT random() * 9e18, scope FROM ({{0}}) changed",
    ],
}
_TRIGGER_NAMES = {
    "sqlite": "SELECT name FROM sqlite_master",
    "postgresql": "SELECT tgname FROM pg_trigger",
}


def of(scopes: Collection[str]) -> dict[str, str]:
    """A scope that was never written has none."""
    numbers: dict[str, str] = {}
    select = f"SELECT scope, number FROM {_TABLE} WHERE scope IN {rows.marks(scopes)} ORDER BY scope, number"
    for scope, number in rows.selected(select, *scopes):
        numbers[scope] = f"{numbers.get(scope, '')} {number}"
    return numbers


def move(scopes: Collection[str]) -> None:
    """For a change of vectors, whose rows do not name their scope. Call inside its transaction."""
    with connection.cursor() as cursor:
        for statement in _MOVE[connection.vendor]:
            cursor.executemany(
                statement.format("SELECT CAST(%s AS text) AS scope"), [[scope] for scope in scopes]
            )


def drop_unused() -> None:
    """Those of scopes without entries. Until such a scope is written again, workers keep nothing of it."""
    ChangeNumber.objects.exclude(Exists(Entry.objects.filter(scope=OuterRef("scope")))).delete()


def install_triggers(using: str, **_: object) -> None:
    """After every migrate, since SQLite drops a table's triggers when a migration rebuilds it."""
    database = connections[using]
    if not {_TABLE, *_SCOPE_OF_ROW}.issubset(database.introspection.table_names()):
        return
    with transaction.atomic(using), database.cursor() as cursor:
        cursor.execute(_TRIGGER_NAMES[database.vendor])
        present = {name for (name,) in cursor.fetchall()}
        missing = [sql for name, sql in _triggers(database.vendor) if name not in present]
        if missing:
            every_scope = f"SELECT scope FROM search_entry UNION SELECT scope FROM {_TABLE}"
            forget, number = _MOVE[database.vendor]
            for statement in [*missing, forget.format(every_scope), number.format(every_scope)]:
                cursor.execute(statement)


def _triggers(vendor: str) -> Iterator[tuple[str, str]]:
    for table, scope in _SCOPE_OF_ROW.items():
        for event, sides in _ROWS_OF_EVENT.items():
            name = f"{table}_{event}_moves_number"
            start = f"CREATE TRIGGER {name} AFTER {event} ON {table}"
            if vendor == "sqlite":
                changed = " UNION ".join(f"SELECT {scope.format(side)} AS scope" for side in sides)
            else:  # Once for a statement, however many rows it writes.
                changed = " UNION ".join(
                    f"SELECT DISTINCT {scope.format('r')} AS scope FROM {s}_rows r" for s in sides
                )
            body = (
                f"BEGIN {' '.join(f'{statement.format(changed)};' for statement in _MOVE[vendor])}"
            )
            if vendor == "sqlite":
                yield name, f"{start} {body} END"
            else:
                function = f"FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} RETURN NULL; END $$"
                tables = " ".join(f"{side} TABLE AS {side}_rows" for side in sides)
                yield (
                    name,
                    f"CREATE OR REPLACE {function}; {start} REFERENCING {tables} EXECUTE FUNCTION {name}()",
                )
