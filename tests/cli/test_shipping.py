import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.build import PASSWORD
from tests.support.mcp import connect
from tests.support.server import Server, environment, migrated, with_a_user

ROOT = Path(__file__).parents[2]
PUBLIC = "https://radar.example.com"


@pytest.mark.slow
def test_check_deploy_is_clean_with_an_https_address(tmp_path):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    env = environment(tmp_path, ONMYRADAR_URL=PUBLIC)
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (result.returncode, "no issues" in result.stdout) == (0, True), result.stderr


def test_behind_a_proxy_every_address_is_the_public_one(tmp_path):
    with Server(tmp_path, migrated(environment(tmp_path, ONMYRADAR_URL=PUBLIC))) as server:
        proxied = httpx2.Client(base_url=server.url, headers={"Host": "radar.example.com"})
        metadata = re.search(
            'resource_metadata="(.*?)"', proxied.post("/mcp").headers["WWW-Authenticate"]
        )[1]
        resource = proxied.get(metadata.removeprefix(PUBLIC)).json()
        assert (resource["resource"], resource["authorization_servers"]) == (
            f"{PUBLIC}/mcp",
            [PUBLIC],
        )
        issuer = proxied.get("/.well-known/oauth-authorization-server").json()
        assert (issuer["issuer"], issuer["token_endpoint"]) == (PUBLIC, f"{PUBLIC}/oauth/token/")
        assert "Strict-Transport-Security" in proxied.get("/login/").headers
        assert httpx2.get(f"{server.url}/login/").headers["Location"] == f"{PUBLIC}/login/"


needs_an_installed_copy = pytest.mark.skipif(
    "ONMYRADAR_INSTALLED" not in os.environ,
    reason="ONMYRADAR_INSTALLED names no installed command.",
)


@needs_an_installed_copy
def test_an_installed_copy_does_the_main_job_with_its_styles_and_scripts(tmp_path):
    env, program = migrated(environment(tmp_path)), shutil.which(os.environ["ONMYRADAR_INSTALLED"])
    token = with_a_user(env)
    with Server(tmp_path, env, command=[program]) as server, connect(server, token) as client:
        client.load("backend")
        client.call(
            "agent_remember",
            action="create",
            name="note",
            type="user",
            description="d",
            body="**Bold**",
        )
        browser = httpx2.Client(base_url=server.url, follow_redirects=True)
        browser.get("/login/")
        form = {
            "username": "owner",
            "password": PASSWORD,
            "csrfmiddlewaretoken": browser.cookies["onmyradar_csrf"],
        }
        browser.post("/login/", data=form)
        page = browser.get("/agents/owner/backend/memory/note/").text
        assert "<strong>Bold</strong>" in page
        shipped = [
            f"/static/{file.relative_to(ROOT / 'static')}"
            for file in (ROOT / "static").rglob("*.*")
        ]
        assert {
            browser.get(path).status_code
            for path in [*re.findall(r'"(/static/.*?)"', page), *shipped]
        } == {200}
    empty = environment(tmp_path / "demo", ONMYRADAR_HOME=str(tmp_path / "demo"))
    subprocess.run([program, "demo"], env=empty, cwd=tmp_path, check=True)


@needs_an_installed_copy
def test_an_installed_copy_restores_imports_searches_by_meaning_and_backs_up(model, tmp_path):
    env = environment(tmp_path, ONMYRADAR_SEMANTIC="on", ONMYRADAR_MODEL_DIR=str(model))

    def installed(*arguments):
        command = [os.environ["ONMYRADAR_INSTALLED"], *arguments]
        return subprocess.check_output(command, env=env, cwd=tmp_path, text=True)

    installed("restore", ROOT / "tests/transfer/formats/0.1/backup.zip")
    note = "Customers get their money back within five days, even at the café."
    (tmp_path / "money.md").write_text(note, encoding="cp1252")
    installed("import", "money.md", "--agent", "backend", "--user", "demo")
    assert "Embedded" in installed("housekeep")
    assert "money" in installed(
        "memory", "query", "how quickly is a refund issued", "--user", "demo"
    )
    assert "Backed up 2 users" in installed("backup", "backup.zip")
