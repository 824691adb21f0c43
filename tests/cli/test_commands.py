"""The real command, on a new data folder."""

import re
import socket
import stat
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.server import Server, environment, migrated, run

pytestmark = pytest.mark.slow

FORMS = Path(__file__).parents[1] / "transfer/forms/memory"


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    env = environment(tmp_path_factory.mktemp("cli"))
    added = run(env, "user", "add", "ada", "--admin", "--password-stdin", stdin="a-good-password\n")
    assert added.stdout == "Added administrator ada.\n", added.stderr
    return env


def test_the_data_folder_is_private(env):
    folder = Path(env["ONMYRADAR_HOME"])
    modes = [
        stat.S_IMODE(path.stat().st_mode)
        for path in (folder, folder / "secret-key", folder / "onmyradar.sqlite3")
    ]
    assert modes == [0o700, 0o600, 0o600]


def test_token_create_prints_only_the_token(env):
    assert re.fullmatch(
        r"omr_[\w-]{43}\n", run(env, "token", "create", "--user", "ada", "--label", "CI").stdout
    )


def test_agent_create_and_import(env, tmp_path):
    (tmp_path / "prompt.md").write_text("Sé bref.", encoding="utf-16")
    assert (
        run(env, "agent", "create", "api", "--prompt-file", tmp_path / "prompt.md").stdout
        == "Created ada/api.\n"
    )
    assert (
        "Dry run; nothing changed"
        in run(env, "import", FORMS, "--agent", "api", "--dry-run").stdout
    )
    report = run(env, "import", FORMS, "--agent", "api").stdout
    assert "Imported into ada/api. 15 files: 15 created (4 adjusted)." in report
    assert "points to gone.md" in report
    assert "ada/api. 1 file: 1 unchanged" in run(env, "import", FORMS / "wide.md").stdout
    single = tmp_path / "shop/memory/rule.md"
    single.parent.mkdir(parents=True)
    single.write_text("Ship on Tuesdays.")
    assert "the new agent ada/shop. 1 file" in run(env, "import", single).stdout
    assert run(env, "housekeep").stdout.startswith("Erased 0 memories")


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["user", "add", "bob"], {}, "--password-stdin"),
        (["user", "password", "ada", "--password-stdin"], {}, "too short"),
        (["token", "create", "--user", "nobody"], {}, "no active user named 'nobody'"),
        (["agent", "create", "Bad Name"], {}, "such as bad-name"),
        (["import", "no/such/folder"], {}, "no file or folder"),
        (["serve", "--port", "x"], {}, "--port"),
        (["housekeep"], {"ONMYRADAR_URL": "radar.example.com"}, "ONMYRADAR_URL must be"),
        (["housekeep"], {"DATABASE_URL": "mysql://x"}, "DATABASE_URL must"),
    ],
)
def test_a_failure_is_one_line_on_standard_error(env, arguments, variables, cause):
    result = run(env | variables, *arguments)
    assert (result.returncode > 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert cause in result.stderr


def test_serve_names_a_port_that_is_taken(env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Address already in use" in run(env, "serve", "--port", taken.getsockname()[1]).stderr
        )


def test_a_public_address_sets_hosts_cookies_and_the_printed_link(tmp_path):
    with Server(
        tmp_path, migrated(environment(tmp_path, ONMYRADAR_URL="https://radar.example.com"))
    ) as server:
        assert "https://radar.example.com/join/" in server.output
        page = httpx2.get(f"{server.url}/login/", headers={"Host": "radar.example.com"})
        assert "Secure" in page.headers["set-cookie"]
        assert (
            httpx2.get(f"{server.url}/login/", headers={"Host": "other.example.com"}).status_code
            == 400
        )


@pytest.mark.slow
def test_a_server_imports_apprise_and_the_oidc_library_only_to_use_them(tmp_path):
    program = "import sys, onmyradar.asgi, onmyradar.web.urls; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], env=environment(tmp_path), text=True
    ).split()
    assert "onmyradar.digests.courier" in loaded
    assert {"apprise", "mozilla_django_oidc"}.isdisjoint(loaded)
