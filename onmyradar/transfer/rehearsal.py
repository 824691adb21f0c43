"""Lets an import run without a lock, and without changing anything.

Temporary tables hide the tables that an import writes, on this connection only. They start with copies of the rows
that it may read, so the ordinary services decide as they would in earnest. Rolling back drops them.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.apps import apps
from django.db import connection, transaction

from onmyradar.agents import access, documents
from onmyradar.agents.models import Agent, Given, LoadSession, SessionChange
from onmyradar.core import rows
from onmyradar.core.actors import Actor
from onmyradar.memories.models import Alias, Memory, Mention
from onmyradar.repositories.models import Repository
from onmyradar.search import index
from onmyradar.transfer.backup import tables
from onmyradar.transfer.models import Fingerprint, Origin, Upload, UploadResult

_COPIED_APPS = {"agents", "briefs", "squads", "transfer"}
_EMPTY_APPS = {"memories", "search"}  # Until `bring_memories`.
_NEVER_WRITTEN = {LoadSession, Given, SessionChange, Upload, UploadResult}
_TABLE_THEN_INDEXES = """
    SELECT sql FROM sqlite_master WHERE tbl_name = %s AND type != 'trigger' AND sql IS NOT NULL ORDER BY type DESC
"""
_FOREIGN_KEY = re.compile(r'REFERENCES "\w+" \("\w+"\)( DEFERRABLE INITIALLY DEFERRED)?')

_real_schema = ContextVar("real_schema", default="")  # Set during a rehearsal.


@contextmanager
def on_copies(actor: Actor) -> Iterator[None]:
    with _rolled_back(), index.postponed():
        token = _real_schema.set("main" if connection.vendor == "sqlite" else _only("SELECT current_schema()"))
        try:
            last_ids = tables.last_ids(connection.alias)
            for model, where in _first_rows(actor).items():
                _hide(model, last_ids.get(model._meta.db_table, 0))
                if where:
                    _copy(model, where)
            yield
        finally:
            _real_schema.reset(token)


def bring_memories(agent: Agent) -> None:
    """Call before reading an agent's memories. Copying those of every agent would take too long."""
    if _real_schema.get() and not agent.memories.exists():
        for model in (Memory, Memory.history.model):
            _copy(model, f"agent_id = {agent.pk}")
        for beside in (Alias, Mention, Origin):
            _copy(beside, f"memory_id IN (SELECT id FROM {Memory._meta.db_table} WHERE agent_id = {agent.pk})")


def _first_rows(actor: Actor) -> dict[Any, str]:
    """For each table to hide, the condition on the rows that it starts with. Blank for none."""
    every = [model for model in apps.get_models(include_auto_created=True) if model not in _NEVER_WRITTEN]
    first: dict[Any, str] = {model: "TRUE" for model in every if model._meta.app_label in _COPIED_APPS}
    for kind in documents.kinds():
        if kind.model is not Memory:
            reached = _among("id", kind.within_reach(actor).values_list("pk", flat=True))
            first |= dict.fromkeys([kind.model, kind.model.history.model], reached)
    first[Repository] = "TRUE"  # Saving a bound brief queues a check.
    first[Fingerprint] = _among("agent_id", access.agents_for(actor, with_personal=True).values_list("pk", flat=True))
    return first | {model: "" for model in every if model._meta.app_label in _EMPTY_APPS} | {Origin: ""}


def _hide(model: Any, last_id: int) -> None:
    """New rows get ids that were never given out, as they would in the real table."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute(f"CREATE TEMP TABLE {table} (LIKE {table} INCLUDING ALL)")
            if last_id:
                column = model._meta.pk.column
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, column, last_id])
            return
        for (sql,) in rows.selected(_TABLE_THEN_INDEXES, table):
            cursor.execute(_FOREIGN_KEY.sub("", sql).replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
        if last_id:
            cursor.execute("INSERT INTO temp.sqlite_sequence VALUES (%s, %s)", [table, last_id])


def _copy(model: Any, where: str) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f'INSERT INTO {table} SELECT * FROM "{_real_schema.get()}".{table} WHERE {where}')


@contextmanager
def _rolled_back() -> Iterator[None]:
    """A transaction that does not begin by taking SQLite's write lock, as all others do."""
    connection.ensure_connection()
    database: Any = connection
    usual = getattr(database, "transaction_mode", None)
    database.transaction_mode = "DEFERRED"
    try:
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
    finally:
        database.transaction_mode = usual


def _among(column: str, ids: Iterable[int]) -> str:
    return f"{column} IN ({', '.join(map(str, [0, *ids]))})"


def _only(select: str) -> str:
    return rows.selected(select)[0][0]
