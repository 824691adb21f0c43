"""The official client's OAuth support, a real server, and a person in a real browser."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from queue import Queue
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from oauth2_provider.models import AccessToken
from playwright.sync_api import expect

from onmyradar.accounts import tokens
from tests.browser.steps import confirmed, pane, press
from tests.support import build
from tests.support.mcp import connect
from tests.support.oauth import Storage, Window
from tests.support.server import environment


@pytest.fixture
def callback():
    """The client's own loopback listener: its address, and the queries that reach it."""
    queries = Queue()

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            queries.put(dict(parse_qsl(urlsplit(self.path).query)))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Listener) as listener:
        Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}/callback", queries
        listener.shutdown()


def test_paste_the_address_approve_refresh_and_revoke(
    server, owner, agent, visit, callback, serious_faults
):
    (redirect_uri, queries), to_open, storage = callback, Queue(), Storage()

    async def open_browser(url):
        to_open.put(url)

    async def wait_for_code():
        return AuthorizationCodeResult(**queries.get(timeout=60))

    metadata = OAuthClientMetadata(
        client_name="Editor <b>", redirect_uris=[redirect_uri], token_endpoint_auth_method="none"
    )
    auth = OAuthClientProvider(f"{server.url}/mcp", metadata, storage, open_browser, wait_for_code)

    def load():
        with connect(server, None, auth=auth) as client:
            return client.load(agent)

    connect_page = visit(owner, "/connect/")
    expect(connect_page.get_by_text("Waiting for a client")).to_be_visible()
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        page = visit(None, to_open.get(timeout=60))
        page.get_by_label("Username").fill("owner")
        page.get_by_label("Password").fill(build.PASSWORD)
        press(page, "Sign in")
        expect(page.get_by_role("heading")).to_have_text("Connect Editor <b>?")
        assert serious_faults(page) == []
        press(page, "Allow")
        assert "You work on the API." in loading.result(60)
    expect(connect_page.get_by_text("Connected: Editor <b>")).to_be_visible()

    first = storage.tokens
    assert first.access_token not in str(list(AccessToken.objects.values()))
    auth.context.token_expiry_time = 1
    assert "You work on the API." in load()
    assert (to_open.empty(), storage.tokens.refresh_token == first.refresh_token) == (True, False)

    def status():
        bearer = {"Authorization": f"Bearer {storage.tokens.access_token}"}
        return page.request.post(f"{server.url}/mcp", headers=bearer, data={}).status

    assert status() != 401
    connect_page.reload()
    press(connect_page, "Revoke")
    press(connect_page.get_by_role("dialog"), "Revoke")
    confirmed(connect_page, "is disconnected")
    assert status() == 401


def test_connect_follows_an_app_without_a_reload(
    server, owner, agent, token, visit, serious_faults
):
    page = visit(owner, "/connect/")
    # A look that finds nothing new.
    page.wait_for_event("response", lambda response: response.status == 204)
    with connect(server, token) as client:
        client.load(agent)
    expect(pane(page)).to_contain_text("Connected: Unlabelled token")
    expect(pane(page)).not_to_contain_text("never used")

    window = Window(server, owner)
    window.load(agent)
    row = page.get_by_role("listitem").filter(has_text="Editor")
    expect(row).to_contain_text("last used")
    expect(pane(page)).to_contain_text("Connected: Editor")

    window.sign_out()
    expect(row).to_contain_text("signed out")
    expect(pane(page)).not_to_contain_text("Connected")
    assert serious_faults(page) == []
    page.reload()
    expect(pane(page)).to_contain_text("Editor is signed out")

    window.load(agent)
    expect(pane(page)).to_contain_text("Connected: Editor")


def test_revoke_works_when_the_list_changes_under_its_question(owner, token, visit):
    page = visit(owner, "/connect/")
    press(page, "Revoke")
    tokens.create(owner.actor, label="Laptop")
    expect(page.locator("#credentials")).to_contain_text("Laptop")
    press(page.get_by_role("dialog"), "Revoke")
    confirmed(page, "Token revoked")
    assert tokens.authenticate(token) is None


def test_the_hook_snippet_needs_no_shell(owner, agent, visit, tmp_path):
    page = visit(owner, "/connect/")
    press(page, "Create token")
    expect(pane(page)).to_contain_text("shown only now")
    settings = json.loads(page.locator("#hook pre").text_content())
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    workspace = page.locator("#instructions pre", has_text="agent =").text_content()
    (tmp_path / ".onmyradar.toml").write_text(workspace)
    env = environment(tmp_path, PATH=str(Path(sys.executable).parent), **settings["env"])
    assert "You work on the API." in subprocess.check_output(
        command.split(), env=env, cwd=tmp_path, text=True
    )
