"""What housekeeping erases of sessions, and the room that it gives back."""

import gzip
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from onmyradar import jobs
from onmyradar.agents import sessions
from onmyradar.agents.models import Agent, Given, LoadSession
from onmyradar.core import clock, disk, limits
from onmyradar.core.refusals import Refusal
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.mcp import registry
from onmyradar.memories.models import Memory
from tests.support import build
from tests.support.server import bytes_of_open_database, run

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL reuses its room.")


def leave_unused(days):
    LoadSession.objects.update(used_on=clock.today() - timedelta(days=days))


def recall(owner, session):
    return registry.call(
        build.caller(owner), "agent_recall", {"session": session.session_id, "query": "note"}
    )


def test_only_idle_sessions_that_changed_nothing_are_erased(owner, agent):
    idle, writer, reader = (build.session(owner, agent) for _ in range(3))
    build.memory(writer, agent)
    hook = Event(kind="subagent", agent="backend", conversation="long")
    [told] = answers.text_for(build.caller(owner), hook)
    for session in LoadSession.objects.all():
        Given.objects.create(session=session, key="memory1")
    leave_unused(limits.SESSION_IDLE_DAYS)
    sessions.purge()
    assert LoadSession.objects.count() == 4
    leave_unused(limits.SESSION_IDLE_DAYS + 1)
    recall(owner, reader)
    answers.text_for(build.caller(owner), hook)
    jobs.run_once()
    in_use = {reader.session_id, told.split()[1]}
    assert set(LoadSession.objects.values_list("pk", flat=True)) == {writer.session_id, *in_use}
    assert set(Given.objects.values_list("session", flat=True)) == in_use
    assert "note" in recall(owner, writer)
    with build.refused(Refusal, "Call load_agent for a new session"):
        recall(owner, idle)


def test_a_session_used_today_is_resumed_without_a_write(owner, agent, bot, monkeypatch):
    monkeypatch.delattr(sessions, "note_use")
    assert sessions.resume(build.caller(owner), bot.session_id)[1] == agent


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_a_purge_goes_in_turns_and_shrinks_the_file(owner, agent, monkeypatch):
    file = Path(connection.settings_dict["NAME"])
    disk.shrink()
    empty = file.stat().st_size
    for number in range(30):
        build.memory(owner.actor, agent, f"note-{number}", body="Quokkas " * 7_000)
    Agent.objects.update(deleted_at=timezone.now() - timedelta(days=limits.RESTORE_DAYS))
    left = []
    monkeypatch.setattr(disk, "give_way", lambda: left.append(Memory.objects.count()))
    assert jobs.run_once().startswith("Erased 0 memories and 1 agent.")
    assert left[:2] == [5, 0]
    assert file.stat().st_size < empty + 100_000
    assert b"quokka" not in bytes_of_open_database(file).lower()


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_emptying_the_log_gives_up_on_a_long_read(owner, monkeypatch):
    monkeypatch.setattr(disk, "_READER_MILLISECONDS", 1)
    monkeypatch.setattr(disk, "_READER_TRIES", 2)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.executescript("BEGIN; SELECT * FROM accounts_user")
        build.user("later")
        assert not disk.empty_log()
    assert disk.empty_log()
    assert connection.cursor().execute("PRAGMA busy_timeout").fetchone() == (60_000,)


@on_sqlite
def test_a_database_of_0_1_shrinks_too(new_installation):
    env = new_installation("sqlite")
    file = Path(env["ONMYRADAR_HOME"], "onmyradar.sqlite3")
    file.parent.mkdir(exist_ok=True)
    file.unlink(missing_ok=True)
    dump = gzip.decompress(
        (Path(__file__).parents[1] / "transfer/formats/0.1/sqlite.sql.gz").read_bytes()
    ).decode()
    with closing(sqlite3.connect(file)) as database:
        database.executescript(dump)
        database.executescript(
            "CREATE TABLE purged AS SELECT zeroblob(20000000); DROP TABLE purged"
        )
    assert file.stat().st_size > 20_000_000
    assert run(env, "housekeep").returncode == 0
    assert file.stat().st_size < 10_000_000
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA auto_vacuum").fetchone() == (2,)
