"""Real processes, killed and restarted."""

import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest
from django.db import connection

from onmyradar.core import locks
from onmyradar.core.refusals import Refusal
from onmyradar.mcp.remote import Remote
from tests.support.mcp import connect
from tests.support.server import Server, contents, environment, free_port, run, with_a_user


def test_kill_9_loses_no_acknowledged_write(new_installation, tmp_path):
    env, acknowledged = new_installation(), []
    token = with_a_user(env)

    def write(server, writer):
        with suppress(Exception), connect(server, token) as client:  # It ends when the server dies under it.
            client.load("backend")
            for number in range(120):
                name = f"w{writer}-{number}"
                client.call("agent_remember", action="create", name=name, type="user", description="Kept", body=name)
                acknowledged.append(name)

    with Server(tmp_path, env) as server, ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, server, writer) for writer in range(4)]
        while len(acknowledged) < 60 and not all(writer.done() for writer in writers):
            time.sleep(0.005)
        server.kill()
    assert 60 <= len(acknowledged) < 480
    rows, found = contents(env), run(env, "memory", "query", "kept").stdout
    stored = {row["body"] for row in rows["memories.Memory"]}
    assert stored >= set(acknowledged)
    assert len(stored) == len(rows["memories.HistoricalMemory"]) == len(rows["agents.SessionChange"])
    assert found.count("— Kept") == min(len(stored), 100)


def test_processes_that_start_at_once_migrate_once(new_installation, tmp_path):
    env = new_installation()
    # On PostgreSQL each has a data folder of its own, as separate hosts would.
    homes = [{"ONMYRADAR_HOME": str(tmp_path / str(n))} if "DATABASE_URL" in env else {} for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda home: run(env | home, "housekeep"), homes))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3


def test_one_process_at_a_time_holds_a_job(transactional_db):
    def attempt():
        with locks.held("job", wait=False) as is_held:
            pass
        connection.close()
        return is_held

    with ThreadPoolExecutor(1) as other:
        with locks.held("job"):
            assert not other.submit(attempt).result()
        assert other.submit(attempt).result()


@pytest.fixture
def own_postgresql():
    """A cluster that the test may stop: its URL, and its pg_ctl."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if connection.vendor != "postgresql" or not initdb:
        pytest.skip("Needs DATABASE_URL, and PostgreSQL's own programs.")
    user, port = "postgres" if os.getuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", folder, *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def pg_ctl(action):
            call(
                "pg_ctl",
                "-l",
                f"{folder}/log",
                "-w",
                "-m",
                "immediate",
                "-o",
                f"-h 127.0.0.1 -p {port} -k {folder}",
                action,
            )

        call("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        pg_ctl("start")
        yield f"postgresql://postgres@127.0.0.1:{port}/postgres", pg_ctl
        with suppress(subprocess.CalledProcessError):
            pg_ctl("stop")


def test_a_postgresql_restart_gives_clear_errors_then_recovers_unaided(own_postgresql, tmp_path):
    url, pg_ctl = own_postgresql
    env = environment(tmp_path, DATABASE_URL=url)
    token = with_a_user(env)
    with Server(tmp_path, env) as server, connect(server, token) as client:
        client.load("backend")
        client.call("agent_remember", action="create", name="before", type="user", description="d", body="b")
        pg_ctl("stop")
        signed_in = {"Authorization": f"Bearer {token}", "Cookie": f"onmyradar_session={'a' * 32}"}
        for path in ("/mcp", "/healthz", "/agents/"):
            response = httpx2.get(server.url + path, headers=signed_in)
            assert (response.status_code, "database is not answering" in response.text) == (503, True), path
        with pytest.raises(Refusal, match="Try again shortly"):
            Remote(server.url, token).call("list_agents", {})
        pg_ctl("start")
        for _ in range(20):
            assert httpx2.get(f"{server.url}/healthz").status_code == 200
            client.call("agent_remember", action="append", name="before", body="After")
