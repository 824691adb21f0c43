"""Real processes, killed and restarted."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import httpx2
import pytest
from django.db import connection, transaction
from django.utils import timezone

from onmyradar.agents import agents
from onmyradar.cli.credential import Credential
from onmyradar.cli.server import call_tool
from onmyradar.core import clock, locks
from onmyradar.core.refusals import Refusal
from onmyradar.memories import reading, trash
from onmyradar.repositories import git
from tests.support import build
from tests.support.mcp import connect
from tests.support.server import Server, contents, environment, free_port, run, with_a_user


def test_kill_9_loses_no_acknowledged_write(new_installation, tmp_path):
    env, acknowledged = new_installation(), []
    token = with_a_user(env)

    def write(server, writer):
        # It ends when the server dies under it.
        with (
            suppress(Exception),
            connect(server, token) as client,
        ):
            client.load("backend")
            for number in range(120):
                name = f"w{writer}-{number}"
                client.call(
                    "agent_remember",
                    action="create",
                    name=name,
                    type="user",
                    description="Kept",
                    body=name,
                )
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
    assert (
        len(stored) == len(rows["memories.HistoricalMemory"]) == len(rows["agents.SessionChange"])
    )
    assert found.count("— Kept") == min(len(stored), 100)


def test_workers_end_after_kill_9_of_their_server(transactional_db, tmp_path):
    with Server.on_test_database(tmp_path, workers=2) as server:
        server.kill()
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", server.port)):
                return
        time.sleep(0.1)
    pytest.fail("A worker still holds the port.")


def test_processes_that_start_at_once_migrate_once(new_installation, tmp_path):
    env = new_installation(has_tables=False)
    # On PostgreSQL each has a data folder of its own, as separate hosts would.
    homes = [
        {"ONMYRADAR_HOME": str(tmp_path / str(n))} if "DATABASE_URL" in env else {}
        for n in range(3)
    ]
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


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Needs DATABASE_URL.")
@pytest.mark.parametrize("service", [trash, agents], ids=["memory", "agent"])
def test_a_restore_at_the_last_moment_outlives_the_purge(
    transactional_db, owner, agent, monkeypatch, service
):
    def purge():
        with closing(connection):
            return service.purge()

    memory = build.memory(owner.actor, agent)
    if service is trash:
        trash.delete(owner.actor, agent, names=["note"])
        restore = partial(trash.restore, owner.actor, agent, memory_id=memory.pk)
    else:
        agents.delete(owner.actor, agent)
        restore = partial(agents.restore, owner.actor, agent_id=agent.pk)
    waiting_for_us = (
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = "
        "ANY(pg_blocking_pids(pid))"
    )
    with ThreadPoolExecutor(1) as other, transaction.atomic():
        restore()
        monkeypatch.setattr(clock, "restore_cutoff", timezone.now)
        purged = other.submit(purge)
        while not purged.done() and not connection.cursor().execute(waiting_for_us).fetchone()[0]:
            time.sleep(0.01)
    assert purged.result() == 0
    assert reading.memories_in(agents.get(owner.actor, "backend")).get().history.count() == 1


def test_on_windows_a_silent_git_is_ended_with_taskkill(tmp_path, monkeypatch):
    programs = {
        "git": "exec sleep 60",
        "taskkill": 'test "$1 $2 $3" = "/F /T /PID" && kill "$4" && touch "$0.done"',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("onmyradar.core.limits.GIT_SECONDS", 0.1)
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        windows.delattr(os, "killpg")
        with pytest.raises(git.GitError, match="no answer"):
            git.Mirror(tmp_path / "mirror", str(tmp_path), "main").fetch()
    assert (tmp_path / "taskkill.done").exists()


@pytest.fixture
def own_postgresql():
    """A cluster that the test may stop: its URL, and its pg_ctl."""
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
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
        client.call(
            "agent_remember", action="create", name="before", type="user", description="d", body="b"
        )
        pg_ctl("stop")
        signed_in = {"Authorization": f"Bearer {token}", "Cookie": f"onmyradar_session={'a' * 32}"}
        for path in ("/mcp", "/healthz", "/agents/"):
            response = httpx2.get(server.url + path, headers=signed_in)
            assert (response.status_code, "database is not answering" in response.text) == (
                503,
                True,
            ), path
        with pytest.raises(Refusal, match=r"not answering.*try again shortly"):
            call_tool(Credential(server.url, token), "test", "list_agents", {})
        pg_ctl("start")
        for _ in range(20):
            assert httpx2.get(f"{server.url}/healthz").status_code == 200
            client.call("agent_remember", action="append", name="before", body="After")
