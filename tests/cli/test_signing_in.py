"""`login` and `logout`, against the real server. Django's test client stands in for the browser."""

import json
import socket
import stat
import webbrowser
from datetime import timedelta
from queue import SimpleQueue
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import urlopen

import pytest
from click.testing import CliRunner
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from onmyradar.accounts import approvals, invitations, tokens
from onmyradar.accounts.models import Token
from onmyradar.cli import credential, sign_in
from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import Refusal
from tests.support import build
from tests.support.forms import form_on
from tests.support.server import free_port

ASKED = {
    "port": 50_000,
    "state": "s",
    "challenge": tokens.digest("verifier"),
    "machine": "my laptop",
}
APPROVE = "/login/approve/"


def cli(*arguments, stdin=None):
    return CliRunner().invoke(onmyradar, arguments, input=stdin, catch_exceptions=False).output


@pytest.fixture
def browser(web, monkeypatch):
    """Presses the buttons that are put in the queue, one for each link."""
    buttons = SimpleQueue()

    def visit(link):
        page = web.get(f"{APPROVE}?{urlsplit(link).query}")
        back = web.post(APPROVE, form_on(page, APPROVE) | buttons.get_nowait()).url
        connection.close()
        urlopen(back).close()

    monkeypatch.setattr(webbrowser, "open", visit)
    monkeypatch.setattr("onmyradar.core.limits.LOGIN_WAIT_MINUTES", 0.3)
    return buttons


def test_signing_in_again_and_out(server, owner, browser):
    browser.put({"allow": "1"})
    output = cli("login", f"{server.url}/")
    first = credential.saved()
    assert f"Signed in to {server.url} as owner." in output
    assert f"{server.url}{APPROVE}?" in output
    assert first.token not in output + server.output
    assert json.loads(credential.file().read_text()) == {"url": server.url, "token": first.token}
    assert stat.S_IMODE(credential.file().stat().st_mode) == 0o600
    assert stat.S_IMODE(credential.file().parent.stat().st_mode) == 0o700
    assert Token.objects.get().label == socket.gethostname()
    assert sign_in.ensure() == first

    browser.put({})
    with pytest.raises(Refusal, match="denied"):
        cli("login")
    assert tokens.authenticate(credential.saved().token) == owner.pk

    browser.put({"allow": "1"})
    cli("login")
    assert (
        Token.objects.get().digest
        == tokens.digest(credential.saved().token)
        != tokens.digest(first.token)
    )

    Token.objects.all().delete()
    browser.put({"allow": "1"})
    assert tokens.authenticate(sign_in.ensure().token) == owner.pk

    assert cli("logout") == f"Signed out of {server.url}.\n"
    assert not Token.objects.exists()
    assert not credential.file().exists()
    assert cli("logout") == "You are not signed in.\n"


def test_a_pasted_token_is_checked_first(server, token):
    for pasted, message in [
        ("omr_wrong", "refused that token"),
        ("\n", "no token"),
        ("é", "Copy it again"),
    ]:
        with pytest.raises(Refusal, match=message):
            cli("login", server.url, "--token-stdin", stdin=pasted)
    assert not credential.file().exists()
    for _ in range(2):
        cli("login", server.url, "--token-stdin", stdin=f" {token}\n")
    assert credential.saved() == (server.url, token)
    assert tokens.authenticate(token)


def test_without_a_server():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Refusal, match="cannot be reached"):
        cli("login", url)
    with pytest.raises(Refusal, match="a scheme and a host"):
        cli("login", "radar")
    credential.file().parent.mkdir(parents=True)
    credential.file().write_text(json.dumps({"url": url, "token": "omr_x"}))
    output = cli("logout")
    assert "was not revoked" in output
    assert "on this machine only" in output
    assert not credential.file().exists()


def test_a_code_works_once_with_its_verifier_and_not_for_long(web, owner):
    def redeem(code, verifier="verifier"):
        return web.post("/api/login/", {"code": code, "verifier": verifier}, "application/json")

    back = urlsplit(web.post(APPROVE, ASKED | {"allow": "1"}).url)
    assert back.netloc == "127.0.0.1:50000"
    [code] = parse_qs(back.query)["code"]
    assert redeem(code, ASKED["challenge"]).status_code == 404
    assert tokens.authenticate(redeem(code).json()["token"]) == owner.pk
    assert redeem(code).status_code == 404
    late = approvals.approve(owner.actor, challenge=ASKED["challenge"], label="")
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    assert redeem(late).status_code == 404


@pytest.mark.parametrize(
    "change", [{"port": "80@example.com"}, {"challenge": ""}, {"machine": "\0"}]
)
def test_a_broken_link_is_refused(web, change):
    assert "link is incomplete" in web.get(APPROVE, ASKED | change).text


@pytest.mark.parametrize("has_account", [True, False])
def test_someone_signed_out_arrives_after_signing_in(client, admin, has_account):
    address = client.get(f"{APPROVE}?{urlencode(ASKED)}").url
    if not has_account:
        address = f"/join/{invitations.issue(admin.actor, label='')}/"
    account = {"username": "admin" if has_account else "newcomer", "password": build.PASSWORD}
    assert "my laptop" in client.post(address, account, follow=True).text
