"""A scope's change number differs after every change to its memories, entries or vectors.

Triggers move it, so that no way of writing can forget to. The ORM has no triggers, so they are SQL.
The number is random, because a count would come back to an earlier value after a rollback or a
restore. Writers on PostgreSQL never wait for it: each adds a row and removes those that no other
writer holds, and the number is all of a scope's rows together.
"""

import secrets
from collections.abc import Collection, Iterator

from django.db import connections, transaction
from django.db.models import Exists, OuterRef, QuerySet

from onmyradar.core.queries import compiled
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


def current(scopes: Collection[str]) -> dict[str, str]:
    """Return each scope's change number. A scope that was never written has none."""
    numbers: dict[str, str] = {}
    for scope, number in sorted(_numbers(list(scopes))):
        numbers[scope] = f"{numbers.get(scope, '')} {number}"
    return numbers


@compiled
def _numbers(scopes: list[str]) -> QuerySet[ChangeNumber, tuple[str, int]]:
    return ChangeNumber.objects.filter(scope__in=scopes).values_list("scope", "number")


def move(scopes: Collection[str]) -> None:
    """Do what the triggers do, inside a transaction that changes vectors, which name no scope."""
    free = ChangeNumber.objects.filter(scope__in=scopes).select_for_update(skip_locked=True)
    ChangeNumber.objects.filter(pk__in=free.values("pk")).delete()
    ChangeNumber.objects.bulk_create(
        ChangeNumber(scope=scope, number=secrets.randbits(63)) for scope in scopes
    )


def drop_unused() -> None:
    """Delete the numbers of scopes without entries. Those are not cached until the next write."""
    ChangeNumber.objects.exclude(Exists(Entry.objects.filter(scope=OuterRef("scope")))).delete()


def install_triggers(using: str, **_: object) -> None:
    """Run after every migrate, since SQLite drops the triggers of a table that it rebuilds."""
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
    """Yield the name of each trigger, and the SQL that creates it."""
    definition = _sqlite_trigger if vendor == "sqlite" else _postgresql_trigger
    for table in _SCOPE_OF_ROW:
        for event in _ROWS_OF_EVENT:
            name = f"{table}_{event}_moves_number"
            yield name, definition(name, table, event)


def _sqlite_trigger(name: str, table: str, event: str) -> str:
    scope = _SCOPE_OF_ROW[table]
    selects = [f"SELECT {scope.format(side)} AS scope" for side in _ROWS_OF_EVENT[event]]
    body = "; ".join(_MOVE["sqlite"]).format(" UNION ".join(selects))
    return f"CREATE TRIGGER {name} AFTER {event} ON {table} BEGIN {body}; END"


def _postgresql_trigger(name: str, table: str, event: str) -> str:
    """Define a trigger that runs once for a statement, however many rows that writes."""
    scope = _SCOPE_OF_ROW[table].format("r")
    sides = _ROWS_OF_EVENT[event]
    selects = [f"SELECT DISTINCT {scope} AS scope FROM {side}_rows r" for side in sides]
    body = "; ".join(_MOVE["postgresql"]).format(" UNION ".join(selects))
    tables = " ".join(f"{side} TABLE AS {side}_rows" for side in sides)
    return f"""
        CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN {body}; RETURN NULL; END $$;
        CREATE TRIGGER {name} AFTER {event} ON {table}
        REFERENCING {tables} EXECUTE FUNCTION {name}()
    """
