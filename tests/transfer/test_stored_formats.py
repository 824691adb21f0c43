"""What a release stored opens whole, on either database."""

import gzip
import json
import sqlite3
import stat
from pathlib import Path

import psycopg
import pytest
from django.db import connection

from onmyradar.accounts import tokens, users
from onmyradar.agents import agents
from onmyradar.briefs import brief_writing
from onmyradar.demo import build as demo
from tests.support import build
from tests.support.mcp import connect
from tests.support.server import Server, contents, environment_of_test_database, succeeds

FORMATS = sorted(
    folder for folder in (Path(__file__).parent / "formats").iterdir() if folder.is_dir()
)

# No release filled this column with anything of a person's.
DROPPED = {"redacted_at": None}


def load_dump(env, folder, more_sql=""):
    dump = gzip.decompress((folder / f"{connection.vendor}.sql.gz").read_bytes()).decode()
    if connection.vendor == "sqlite":
        Path(env["ONMYRADAR_HOME"]).mkdir()
        opened = sqlite3.connect(Path(env["ONMYRADAR_HOME"]) / "onmyradar.sqlite3")
        opened.executescript(dump + more_sql).connection.close()
    else:
        with psycopg.connect(env["DATABASE_URL"]) as opened:
            opened.execute(f"{dump} SET search_path = public; {more_sql}")


def tables_before_0_3(now):
    """Return today's rows in the tables that release 0.3 changed or dropped."""
    # An import's folder is now its source's place.
    places = {source["id"]: source["place"] for source in now["transfer.Source"]}
    return {
        "transfer.Fingerprint": [
            row | {"folder": places[row["source_id"]]} for row in now["transfer.Fingerprint"]
        ],
        "transfer.TreeOrigin": [row for row in now["transfer.Source"] if row["company_id"]],
        "agents.Reread": [],
        # A memory's two counters are now one row.
        "memories.Recalls": [
            use | {"count": use["recalls"], "last_at": use["last_recalled_at"]}
            for use in now["memories.Use"]
            if use["recalls"]
        ],
        "memories.Arrivals": [use for use in now["memories.Use"] if use["arrivals"]],
    }


def test_the_counters_of_0_2_carry_over(new_installation):
    env = new_installation(has_tables=False)
    counters = """
        INSERT INTO memories_recalls (memory_id, count, last_at)
        VALUES (1, 3, '2026-01-05 12:00:00'), (2, 1, '2026-01-06 12:00:00');
        INSERT INTO memories_arrivals (memory_id, count) VALUES (1, 4), (3, 2);
    """
    load_dump(env, FORMATS[1], counters)
    succeeds(env, "agent", "list", "--user", "demo")
    uses = contents(env)["memories.Use"]
    assert [(use["recalls"], use["arrivals"]) for use in uses] == [(3, 4), (1, 0), (0, 2)]
    assert uses[0]["last_recalled_at"].startswith("2026-01-05")


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", ["backup", "dump"])
def test_every_stored_format_opens_whole(new_installation, folder, kind):
    env = new_installation(has_tables=kind == "backup")
    if kind == "backup":
        succeeds(env, "restore", folder / "backup.zip")
    else:
        load_dump(env, folder)
    assert "scan-lock-order" in succeeds(env, "memory", "query", "deadlock", "--user", "demo")
    now = contents(env)
    if folder.name in ("0.1", "0.2"):
        now |= tables_before_0_3(now)
    # A later release may add tables and columns, but keeps every value.
    for label, rows in json.loads(
        gzip.decompress((folder / "contents.json.gz").read_bytes())
    ).items():
        assert [
            {key: (DROPPED | new)[key] for key in old}
            for old, new in zip(rows, now[label], strict=True)
        ] == rows, label
    assert "Appended" in succeeds(
        env, "memory", "write", "demo/backend", "Still writable", "--user", "demo"
    )


def test_everything_goes_to_sqlite_and_back_to_this_database(
    transactional_db, new_installation, tmp_path
):
    demo.create()
    owner, file = users.get_active("demo"), tmp_path / "backup.zip"
    agent, token = agents.get(owner.actor, "backend"), tokens.create(owner.actor)
    narrow = tokens.create(
        owner.actor, reach=tokens.Reach(frozenset({agent.pk}), is_read_only=True), days=1
    )
    erased = build.brief(owner.actor, agent, "erased").pk
    brief_writing.delete(owner.actor, agent, name="erased", typed_name="erased")
    # No server runs here, since it would check the demo's repository and so change its rows.
    env = environment_of_test_database(tmp_path)
    before = contents(env)
    for vendor in ("sqlite", connection.vendor):
        succeeds(env, "backup", file)
        env = new_installation(vendor)
        assert "Restored 2 users" in succeeds(env, "restore", file)
        assert contents(env) == before
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with Server(tmp_path, env) as restored, connect(restored, token) as client:
        client.load("backend")
        assert "scan-lock-order" in client.call("agent_recall", query="deadlock")
        client.call("save_agent_brief", name="new", description="d", body="b")
        with connect(restored, narrow) as reader:
            reader.load("backend")
            assert (
                "may only read"
                in reader.attempt("save_agent_brief", name="other", description="d", body="b").text
            )
    assert contents(env)["briefs.Brief"][-1]["id"] > erased
