"""The real command and the real server, as processes."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from django.conf import settings
from django.db import connection
from filelock import FileLock

from tests.support.build import PASSWORD

COMMAND = [sys.executable, "-m", "onmyradar"]
_ROOT = Path(__file__).parents[2]


def environment(folder, **variables):
    """A new installation on SQLite, with a home folder of its own."""
    inherited = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith(("ONMYRADAR_", "DATABASE_URL", "DJANGO_"))
    }
    own = {
        "ONMYRADAR_HOME": str(folder / "data"),
        "ONMYRADAR_SEMANTIC": "off",
        "HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder / ".config"),
        "XDG_CACHE_HOME": str(folder / ".cache"),
        "CLAUDE_CONFIG_DIR": str(folder / ".claude"),
        "PYTHONPATH": str(_ROOT / "tests/support/startup"),
    }
    return inherited | own | variables


def environment_of_test_database(folder):
    """The installation whose database the test's own ORM calls use."""
    env = environment(folder, ONMYRADAR_HOME=str(settings.DATA_FOLDER))
    if connection.vendor == "postgresql":
        env["DATABASE_URL"] = postgresql_url(connection.settings_dict["NAME"])
    return env


def migrated(env):
    """Gives a new installation on SQLite its tables at once. Migrating takes seconds."""
    folder = Path(env["ONMYRADAR_HOME"])
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(_migrated_database(), folder)
    return env


@cache
def _migrated_database():
    """Made by the real command.

    Parallel workers and later runs share it, until a migration or a library changes.
    """
    sources = [_ROOT / "uv.lock", *sorted(_ROOT.glob("onmyradar/*/migrations/*.py"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    kept = _ROOT / ".pytest_cache/d/migrated" / digest / "onmyradar.sqlite3"
    with FileLock(kept.with_name("lock")):
        if not kept.exists():
            env = environment(settings.DATA_FOLDER / "template")
            result = run(env, "housekeep")
            assert result.returncode == 0, result.stderr
            draft = shutil.copy(Path(env["ONMYRADAR_HOME"], kept.name), kept.with_name("draft"))
            draft.replace(kept)
    return kept


def run(env, *arguments, stdin="", cwd=None):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, env=env, cwd=cwd, input=stdin, capture_output=True, text=True, timeout=120
    )


def succeeds(env, *arguments):
    result = run(env, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def contents(env):
    command = [sys.executable, "-m", "tests.support.contents"]
    return json.loads(subprocess.check_output(command, env=env, cwd=_ROOT))


def bytes_of_open_database(file):
    """Another process reads the file, since closing it here would drop SQLite's locks on it.

    The next server to stop would then delete the write-ahead log that this process still uses.
    """
    return subprocess.check_output(["cat", file])


def postgresql_url(name):
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=name).geturl()


def with_a_user(env):
    """Adds `owner` and the agent `backend`. Returns a token."""
    for arguments in (
        ["user", "add", "owner", "--password-stdin"],
        ["agent", "create", "backend"],
        ["token", "create"],
    ):
        result = run(env, *arguments, stdin=PASSWORD)
        assert result.returncode == 0, result.stderr
    return result.stdout.strip()


class Server:
    def __init__(self, folder, env, workers=1, command=COMMAND):
        self._command = command
        self.home = folder
        self.env, self.workers, self.port = env, workers, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = folder / "server.log"

    @classmethod
    def on_test_database(cls, folder, workers):
        return cls(folder, environment_of_test_database(folder), workers)

    @property
    def output(self):
        return self._log.read_text()

    def __enter__(self):
        command = [
            *self._command,
            "serve",
            "--port",
            str(self.port),
            "--workers",
            str(self.workers),
        ]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                command, env=self.env, cwd=self.home, stdout=log, stderr=log
            )
        for _ in range(600):
            assert self._process.poll() is None, self.output
            with suppress(OSError), urlopen(f"{self.url}/healthz", timeout=30):
                return self
            time.sleep(0.1)
        self._process.kill()
        raise AssertionError(f"The server did not start:\n{self.output}")

    def kill(self):
        self._process.kill()

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait(30)


class SharedServer:
    """Keeps one server running for the tests that need it in a row, since a start takes seconds."""

    def __init__(self):
        self._running = None
        self._exits = ExitStack()

    def start(self, new_server):
        """Return the running server. If there is none, start the one that `new_server` makes."""
        if self._running is None:
            self._running = self._exits.enter_context(new_server())
        return self._running

    def stop(self):
        self._running = None
        self._exits.close()
