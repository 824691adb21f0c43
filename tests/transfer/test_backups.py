import gzip
import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from django.db import connection

from onmyradar.accounts import tokens, users
from onmyradar.agents import services as agents
from onmyradar.briefs import writing as briefs
from onmyradar.demo import build as demo
from tests.support import build
from tests.support.mcp import connect
from tests.support.server import Server, contents, run

FORMATS = sorted(folder for folder in (Path(__file__).parent / "formats").iterdir() if folder.is_dir())


def succeeds(env, *arguments):
    result = run(env, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_everything_goes_to_sqlite_and_back_to_this_database(server, new_installation, tmp_path):
    demo.create()
    owner, file = users.get_active("demo"), tmp_path / "backup.zip"
    agent, token = agents.get(owner.actor, "backend"), tokens.create(owner.actor)
    erased = build.brief(owner.actor, agent, "erased").pk
    briefs.delete(owner.actor, agent, name="erased", typed_name="erased")
    env, before = server.env, contents(server.env)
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
    assert contents(env)["briefs.Brief"][-1]["id"] > erased


def test_a_backup_during_writes_shows_one_moment(server, token, agent, tmp_path):
    file = tmp_path / "backup.zip"
    with ThreadPoolExecutor(1) as pool, connect(server, token) as client:
        backup, number = pool.submit(succeeds, server.env, "backup", file), 0
        while not backup.done():
            if number % 100 == 0:
                client.load(agent)
            client.call("agent_remember", action="create", name=f"n{number}", type="user", description="d", body="")
            number += 1
        backup.result()
    copy = sqlite3.connect(ZipFile(file).extract("database.sqlite3", tmp_path))
    tables = ("memories_memory", "memories_historicalmemory", "agents_sessionchange")
    [count] = {copy.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables}
    assert 0 < count <= number


def test_a_damaged_or_newer_file_and_a_used_target_change_nothing(new_installation, tmp_path):
    good, env, file = FORMATS[-1] / "backup.zip", new_installation(), tmp_path / "bad.zip"
    data = good.read_bytes()
    database = Path(ZipFile(good).extract("database.sqlite3", tmp_path))

    def repacked(statement):
        with sqlite3.connect(database) as opened:
            opened.execute(statement)
        with ZipFile(file, "w") as archive:
            archive.writestr("onmyradar-backup.json", json.dumps({"format": 1}))
            archive.write(database, database.name)
        return file.read_bytes()

    assert "nothing to back up" in run(env, "backup", file).stderr
    empty = contents(env)
    for content, cause in [
        (data[: len(data) // 2], "damaged"),
        (data[:9_000] + bytes([data[9_000] ^ 1]) + data[9_001:], "damaged"),
        (repacked("DELETE FROM agents_agent WHERE id = 1"), "damaged"),
        (
            repacked("INSERT INTO django_migrations (app, name, applied) VALUES ('memories', '9999', '2030-01-01')"),
            "newer",
        ),
    ]:
        file.write_bytes(content)
        result = run(env, "restore", file)
        assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (1, 1, True), result.stderr
    assert contents(env) == empty
    succeeds(env, "restore", good)
    assert "has users" in run(env, "restore", good).stderr
    assert "not a backup" in run(env, "backup", database).stderr


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", ["backup", "dump"])
def test_every_stored_format_opens_whole(new_installation, folder, kind):
    env = new_installation()
    if kind == "backup":
        succeeds(env, "restore", folder / "backup.zip")
    else:
        dump = gzip.decompress((folder / f"{connection.vendor}.sql.gz").read_bytes()).decode()
        if connection.vendor == "sqlite":
            Path(env["ONMYRADAR_HOME"]).mkdir()
            sqlite3.connect(Path(env["ONMYRADAR_HOME"]) / "onmyradar.sqlite3").executescript(dump).connection.close()
        else:
            with psycopg.connect(env["DATABASE_URL"]) as opened:
                opened.execute(dump)
    assert "scan-lock-order" in succeeds(env, "memory", "query", "deadlock", "--user", "demo")
    now = contents(env)
    # A later release may add tables and columns, but keeps every value.
    for label, rows in json.loads(gzip.decompress((folder / "contents.json.gz").read_bytes())).items():
        assert [{key: new[key] for key in old} for old, new in zip(rows, now[label], strict=True)] == rows, label
    assert "Appended" in succeeds(env, "memory", "write", "demo/backend", "Still writable", "--user", "demo")
