import json
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from zipfile import ZipFile

import pytest

from onmyradar.transfer.backup import backups
from tests.support.mcp import connect
from tests.support.server import COMMAND, contents, run, succeeds

BACKUP = max(Path(__file__).parent.glob("formats/*/backup.zip"))


def test_a_backup_has_the_schema_that_migrating_gives(
    transactional_db, owner, new_installation, tmp_path
):
    def schema(path):
        with closing(sqlite3.connect(path)) as database:
            return sorted(
                database.execute("SELECT type, name FROM sqlite_master WHERE type != 'trigger'")
            )

    backups.create(tmp_path / "backup.zip")
    copy = ZipFile(tmp_path / "backup.zip").extract("database.sqlite3", tmp_path)
    assert schema(copy) == schema(
        Path(new_installation("sqlite")["ONMYRADAR_HOME"], "onmyradar.sqlite3")
    )


def test_a_backup_during_writes_shows_one_moment(server, token, agent, tmp_path):
    file = tmp_path / "backup.zip"
    with ThreadPoolExecutor(1) as pool, connect(server, token) as client:
        backup, number = pool.submit(succeeds, server.env, "backup", file), 0
        while not backup.done():
            if number % 100 == 0:
                client.load(agent)
            client.call(
                "agent_remember",
                action="create",
                name=f"n{number}",
                type="user",
                description="d",
                body="",
            )
            number += 1
        backup.result()
    copy = sqlite3.connect(ZipFile(file).extract("database.sqlite3", tmp_path))
    tables = ("memories_memory", "memories_historicalmemory", "agents_sessionchange")
    [count] = {copy.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables}
    assert 0 < count <= number


def test_a_damaged_or_newer_file_and_a_used_target_change_nothing(new_installation, tmp_path):
    good, env, file = BACKUP, new_installation(), tmp_path / "bad.zip"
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
            repacked(
                "INSERT INTO django_migrations (app, name, applied) VALUES "
                "('memories', '9999', '2030-01-01')"
            ),
            "newer",
        ),
    ]:
        file.write_bytes(content)
        result = run(env, "restore", file)
        assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (
            1,
            1,
            True,
        ), result.stderr
    assert contents(env) == empty
    succeeds(env, "restore", good)
    assert "has users" in run(env, "restore", good).stderr
    assert "not a backup" in run(env, "backup", database).stderr


def copies(*folders):
    return [copy for folder in folders for copy in Path(folder).glob("*/database.sqlite3")]


def paused_with_a_copy(env, folder, *arguments):
    """Starts a command, and pauses it once it has a plain copy of the database."""
    # Under nohup, the command would inherit ignoring it.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    process = subprocess.Popen([*COMMAND, *arguments], env=env, stderr=subprocess.PIPE, text=True)
    while not copies(folder, env["ONMYRADAR_HOME"]):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    return process


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_backup_stopped_by_a_signal_leaves_nothing(server, owner, tmp_path, stop):
    before = set(tmp_path.iterdir())
    process = paused_with_a_copy(server.env, tmp_path, "backup", tmp_path / "backup.zip")
    process.send_signal(stop)
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert copies(server.env["ONMYRADAR_HOME"]) == []
    assert set(tmp_path.iterdir()) == before
    assert process.returncode == 130


def test_a_restore_stopped_by_a_signal_leaves_nothing(new_installation, tmp_path):
    env = new_installation()
    process = paused_with_a_copy(env, tmp_path, "restore", BACKUP)
    process.terminate()
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert copies(env["ONMYRADAR_HOME"]) == []
    assert contents(env)["accounts.User"] == []


@pytest.mark.parametrize("sweeper", [["housekeep"], ["restore", BACKUP]], ids=lambda row: row[0])
def test_a_backups_copy_is_swept_up_once_it_is_killed_and_not_before(
    server, owner, tmp_path, sweeper
):
    before = set(tmp_path.iterdir())
    process = paused_with_a_copy(server.env, tmp_path, "backup", tmp_path / "backup.zip")
    backups.sweep()
    kept = copies(tmp_path)
    process.kill()
    process.communicate()
    assert len(kept) == 1
    run(server.env, *sweeper)
    assert set(tmp_path.iterdir()) == before


def test_the_upgrade_sweeps_up_what_0_1_left_and_nothing_of_a_persons(settings, tmp_path):
    data = settings.DATA_FOLDER = tmp_path / "data"
    left = data / "backup-k3_x9a0q/database.sqlite3"
    own = [
        "backup-20260101/database.sqlite3",
        "backup-20260101/onmyradar-backup.json",
        "backup-old/database.sqlite3",
    ]
    for file in [left, *(data / name for name in own), data / "backup-20260102"]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    import_module(
        "onmyradar.transfer.migrations.0005_sources_of_past_imports"
    ).remove_scratch_folders(None, None)
    assert sorted(path.name for path in data.iterdir()) == [
        "backup-20260101",
        "backup-20260102",
        "backup-old",
    ]
