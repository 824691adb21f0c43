"""With the disk full, reading works, and whatever must write says why it cannot."""

import errno
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from zipfile import ZipFile

import httpx2
import pytest
from django.db import connection

from onmyradar.cli.startup import failure_line
from onmyradar.mcp import registry
from onmyradar.memories import deliveries
from onmyradar.memories.models import Use
from tests.support import build
from tests.support.mcp import connect, over_stdio
from tests.support.server import Server, environment, migrated, run, with_a_user

NOTE = {"name": "note", "type": "user", "description": "Kept", "body": "The body"}
AGENT = "/agents/owner/backend/"
TABS = [
    "memory/",
    "memory/note/",
    "memory/note/history/",
    "briefs/",
    "prompt/",
    "review/",
    "review/health/",
]
PAGES = [
    "/agents/",
    "/inbox/",
    "/radars/",
    "/connect/",
    "/search/?q=body",
    *(AGENT + tab for tab in TABS),
]


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder], capture_output=True
    )
    if mounted.returncode:
        pytest.skip("Needs the right to mount a tmpfs.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder):
    with pytest.raises(OSError, match="No space"):
        (folder / "filler").write_bytes(bytes(17 * 2**20))


@pytest.mark.slow
def test_on_a_disk_that_is_really_full(small_disk, tmp_path):
    env = migrated(environment(tmp_path))
    token = with_a_user(env)
    with (
        Server(tmp_path, env) as server,
        connect(server, token) as client,
        over_stdio(env) as in_process,
    ):
        client.load("backend")
        in_process.load("backend")
        client.call("agent_remember", action="create", **NOTE)
        browser = httpx2.Client(base_url=server.url, follow_redirects=True, timeout=60)

        def post(address, **fields):
            return browser.post(
                address, data=fields | {"csrfmiddlewaretoken": browser.cookies["onmyradar_csrf"]}
            )

        browser.get("/login/")
        post("/login/", username="owner", password=build.PASSWORD)
        with closing(sqlite3.connect(small_disk / "onmyradar.sqlite3")) as database:
            database.executescript(
                "UPDATE accounts_token SET last_used_at = NULL; PRAGMA wal_checkpoint(TRUNCATE)"
            )
        fill(small_disk)

        for caller in (client, in_process):
            assert "The body" in caller.call("agent_recall", name="note")
            assert "Kept" in caller.call("agent_recall", query="body")
            assert "disk is full" in caller.attempt("load_agent", agent="backend").text
            assert (
                "disk is full"
                in caller.attempt("agent_remember", action="append", name="note", body="More").text
            )
        assert {page: browser.get(page).status_code for page in PAGES} == dict.fromkeys(PAGES, 200)
        refused = post(
            f"{AGENT}memory/_new/", **NOTE | {"name": "other", "body": "Typed text", "once": "1"}
        )
        assert "disk is full" in refused.text
        assert "Typed text" in refused.text
        assert "disk is full" in run(env, "agent", "create", "other").stderr

        (small_disk / "filler").unlink()
        client.call("agent_remember", action="append", name="note", body="More")

    # The last to close the database removes the files that SQLite keeps beside it.
    run(env, "housekeep")
    fill(small_disk)
    assert "Kept" in run(env, "memory", "query", "body").stdout
    assert "1 memory" in run(env, "backup", tmp_path / "backup.zip").stdout
    assert ZipFile(tmp_path / "backup.zip").testzip() is None
    assert "disk is full" in run(env, "serve").stderr


@contextmanager
def writes_fail():
    """Each write gets the error that this database gives for a full disk."""

    def fail_writes(execute, sql, *arguments):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            with connection.wrap_database_errors, closing(sqlite3.connect(":memory:")) as tiny:
                if connection.vendor == "postgresql":
                    connection.connection.execute("DO $$ BEGIN RAISE disk_full; END $$")
                tiny.executescript("PRAGMA max_page_count = 1; CREATE TABLE too_much (x)")
        return execute(sql, *arguments)

    with connection.execute_wrapper(fail_writes):
        yield


def test_a_recall_is_answered_and_counted_once_there_is_room(transactional_db, owner, agent, bot):
    build.memory(bot, agent, **NOTE)
    with writes_fail():
        reply = registry.call(
            build.caller(owner), "agent_recall", {"session": bot.session_id, "name": "note"}
        )
    assert "The body" in reply
    deliveries.save()
    assert Use.objects.get().recalls == 1


def test_pages_open_and_a_save_hands_back_its_text(transactional_db, web, bot, agent):
    build.memory(bot, agent, **NOTE)
    web.raise_request_exception = False
    with writes_fail():
        assert {page: web.get(page).status_code for page in PAGES} == dict.fromkeys(PAGES, 200)
        refused = web.post(f"{AGENT}memory/_new/", NOTE | {"name": "other", "body": "Typed text"})
    assert refused.status_code == 507
    assert "disk is full" in refused.text
    assert "Typed text" in refused.text


def test_a_command_blames_the_disk_only_when_it_is_full():
    assert "disk is full" in failure_line(OSError(errno.EDQUOT, "Disk quota exceeded"))
    assert "disk is full" not in failure_line(OSError(errno.EACCES, "Permission denied"))
