"""Single sign-on against a real provider. Django's test client stands in for the browser."""

import html
import re
import time
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
import requests
from click.testing import CliRunner
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone
from mozilla_django_oidc.utils import generate_code_challenge
from oidc_provider_mock._app import OpenIDCode

from onmyradar import installation
from onmyradar.accounts import invitations, provider, users
from onmyradar.accounts.models import Identity, Invitation, User
from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import Forbidden
from onmyradar.transfer.backup import backups
from tests.support import build, sso
from tests.support.build import PASSWORD
from tests.support.forms import form_on
from tests.support.server import free_port

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

START, CALLBACK, FINISH = "/login/sso/", "/login/sso/callback/", "/login/sso/finish/"


@pytest.fixture(scope="module")
def _running():
    with sso.running() as running:
        yield running


@pytest.fixture(autouse=True)
def idp(_running, settings):
    settings.SSO = installation.SingleSignOn(_running.url, "radar", "client-secret")
    cache.clear()
    return _running


@pytest.fixture
def linked(owner, idp):
    idp.knows("id-1", email="owner@example.com", email_verified=True)
    Identity.objects.create(user=owner, issuer=idp.url, subject="id-1", address="owner@example.com")
    return owner


def arrive(client, idp, subject, **query):
    """Goes to the provider, signs in there, and returns the reply to coming back."""
    return client.get(CALLBACK, idp.answer(client.get(START, query).url, {"sub": subject}))


def finish(client, **typed):
    return client.post(FINISH, form_on(client.get(FINISH), "") | typed)


def assert_refused(client, response, cause):
    assert response.status_code == 403
    assert cause in html.unescape(response.text)
    assert not get_user(client).is_authenticated
    assert client.post(FINISH, {"username": "intruder"}).status_code == 403


def cli(*arguments):
    return CliRunner().invoke(onmyradar, arguments, catch_exceptions=False).output


def test_the_subject_finds_the_account_whatever_its_address_becomes(client, idp, linked):
    idp.knows("id-1", email="renamed@example.org")
    assert arrive(client, idp, "id-1", next="/connect/").url == "/connect/"
    assert get_user(client) == linked


@pytest.mark.parametrize("elsewhere", ["https://example.org/", "//example.org/", "people"])
def test_it_leads_only_to_a_page_of_this_server(client, idp, linked, elsewhere):
    assert arrive(client, idp, "id-1", next=elsewhere).url == "/agents/"


def test_linking_takes_a_confirmation_and_happens_once(web, idp, owner, teammate):
    assert arrive(web, idp, "id-2", link="").url == FINISH
    assert not Identity.objects.exists()
    assert web.post(FINISH, {"subject": "from-an-older-tab"}).status_code == 403
    assert finish(web).url == "/account/"
    assert "Linked to" in web.get("/account/").text

    other = Client()
    arrive(other, idp, "id-2")
    assert get_user(other) == owner
    build.sign_in(other, teammate)
    arrive(other, idp, "id-2", link="")
    assert "is linked already" in finish(other).text
    assert Identity.objects.get().user == owner


def test_linking_from_a_stale_tab_succeeds_or_says_which_side_is_linked(web, idp, linked, teammate):
    arrive(web, idp, "id-1", link="")
    assert finish(web).status_code == 302
    arrive(web, idp, "id-other", link="")
    assert "This account is linked already, to owner@example.com." in finish(web).text
    build.sign_in(web, teammate)
    arrive(web, idp, "id-1", link="")
    assert "owner@example.com is linked already, to another account." in finish(web).text
    assert Identity.objects.get().user == linked


def test_an_invitation_admits_one_person_and_survives_a_taken_name(client, idp, admin):
    secret = invitations.issue(admin.actor)
    late = Client()
    arrive(late, idp, "id-late", invitation=secret)
    arrive(client, idp, "id-3", invitation=secret)
    assert "is taken" in finish(client, username="admin").text
    assert finish(client, username="newcomer").url == "/agents/"
    joined = get_user(client)
    assert joined.username == "newcomer"
    assert not joined.is_admin
    assert not joined.has_usable_password()
    assert_refused(late, finish(late, username="late"), "This link has been used")


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"email": "new@example.com", "email_verified": True}, ""),
        ({"groups": ["sales", "engineering"]}, ""),
        ({"email": "new@example.com", "email_verified": False}, "has not verified"),
        ({"email": "new@example.com", "email_verified": "false"}, "has not verified"),
        ({"email": "new@example.com"}, "has not verified"),
        ({"email": "new@notexample.com", "email_verified": True}, "No account here"),
        ({"email": "example.com", "email_verified": True}, "No account here"),
        ({"groups": "engineering-guests"}, "No account here"),
        ({"email": "Owner@example.com", "email_verified": True}, "has the name or address"),
        ({"preferred_username": "Renamed", "groups": ["engineering"]}, "has the name or address"),
    ],
    ids=str,
)
def test_who_needs_no_invitation(client, idp, linked, settings, claims, cause):
    User.objects.update(username="renamed")
    settings.SSO = settings.SSO._replace(domains=("example.com",), groups=("engineering",))
    idp.knows("id-4", **claims)
    response = arrive(client, idp, "id-4")
    if cause:
        assert_refused(client, response, cause)
    else:
        finish(client, username="new")
        assert get_user(client).identity.subject == "id-4"


def test_a_stranger_is_refused_though_they_have_someones_name_and_address(client, idp, linked):
    idp.knows("owner", preferred_username="owner", email="owner@example.com", email_verified=True)
    assert_refused(client, arrive(client, idp, "owner"), "No account here is linked")


def test_the_same_subject_of_another_issuer_is_a_stranger(client, idp, linked):
    Identity.objects.update(issuer="https://earlier.example.com")
    assert_refused(client, arrive(client, idp, "id-1"), "No account here is linked")


def test_a_deactivated_person_stays_out_even_with_an_invitation(client, idp, linked, admin):
    users.set_active(admin.actor, username="owner", active=False)
    secret = invitations.issue(admin.actor)
    assert_refused(client, arrive(client, idp, "id-1", invitation=secret), "is deactivated")


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"iss": "https://another.example.com"}, "Invalid issuer"),
        ({"aud": ["another-client"]}, "Audience doesn't match"),
        ({"aud": ["radar", "another"], "azp": "another"}, "audience is another client"),
        ({"nonce": "another"}, "Nonce verification failed"),
        ({"exp": 1_000}, "expired"),
        ({"sub": "another"}, "another subject"),
    ],
    ids=str,
)
def test_a_well_signed_token_with_a_wrong_claim(client, idp, linked, monkeypatch, wrong, cause):
    monkeypatch.setattr(OpenIDCode, "generate_user_info", lambda *_: {"sub": "id-1"} | wrong)
    assert_refused(client, arrive(client, idp, "id-1"), cause)


def test_the_providers_clock_may_be_a_little_ahead(client, idp, linked, monkeypatch):
    claims = {"sub": "id-1", "iat": int(time.time()) + 30}
    monkeypatch.setattr(OpenIDCode, "generate_user_info", lambda *_: claims)
    assert arrive(client, idp, "id-1").url == "/agents/"


@pytest.mark.parametrize(("algorithm", "key"), [("none", None), ("HS256", "k" * 32), ("RS256", "")])
def test_a_token_that_the_provider_did_not_sign(client, idp, linked, monkeypatch, algorithm, key):
    real = provider._Client.get_token

    def altered(self, payload):
        answer = real(self, payload)
        token = answer["id_token"]
        if algorithm == "RS256":
            return answer | {"id_token": token[:-10] + "A" * 10}
        claims = jwt.decode(token, options={"verify_signature": False})
        header = jwt.get_unverified_header(token) | {"alg": algorithm}
        return answer | {"id_token": jwt.encode(claims, key, algorithm, header)}

    monkeypatch.setattr(provider._Client, "get_token", altered)
    assert_refused(client, arrive(client, idp, "id-1"), "token was refused")


def test_a_state_works_once_in_its_own_browser_and_in_any_tab(client, idp, linked):
    first, second = (idp.answer(client.get(START).url, {"sub": "id-1"}) for _ in range(2))
    other = Client()
    other.get(START)
    assert_refused(other, other.get(CALLBACK, first), "state is unknown")
    assert_refused(client, client.get(CALLBACK, first | {"state": "wrong"}), "state is unknown")
    assert_refused(client, client.get(CALLBACK, second | {"code": "wrong"}), "refused the code")
    assert_refused(client, client.get(CALLBACK, second), "state is unknown")
    assert client.get(CALLBACK, first).url == "/agents/"


def test_an_attempt_that_is_denied_or_too_old(client, idp, linked, monkeypatch):
    denied = idp.answer(client.get(START).url, {"action": "deny"})
    assert_refused(client, client.get(CALLBACK, denied), "access_denied")
    monkeypatch.setattr("onmyradar.core.limits.SSO_ATTEMPT_MINUTES", 0)
    assert_refused(client, arrive(client, idp, "id-1"), "minutes ago")


def test_the_providers_reason_is_shown_only_for_this_browsers_attempt(client, idp):
    denied = idp.answer(client.get(START).url, {"action": "deny"})
    denied["error_description"] = "User is not assigned to this application."
    state = next(iter(client.session["sso_attempts"]))
    assert "not assigned" not in client.get(CALLBACK, denied | {"state": "unknown"}).text
    assert_refused(client, client.get(CALLBACK, denied | {"state": state}), "not assigned")


def test_the_exchange_proves_the_challenge(client, idp, linked, monkeypatch):
    """This provider ignores PKCE, so the test compares what it was sent."""
    address = client.get(START).url
    back = idp.answer(address, {"sub": "id-1"})
    sent, post = {}, requests.post
    monkeypatch.setattr(
        requests, "post", lambda url, **given: sent.update(given["data"]) or post(url, **given)
    )
    client.get(CALLBACK, back)
    challenge = dict(parse_qsl(urlsplit(address).query))["code_challenge"]
    assert generate_code_challenge(sent["code_verifier"], "S256") == challenge


def test_a_provider_that_is_down_or_is_none(client, idp, owner, settings):
    for issuer, cause in [
        (f"http://127.0.0.1:{free_port()}", "is not answering"),
        (f"{idp.url}/wrong", "status 404"),
        (f"{idp.url}/?", "not OpenID Connect"),
        (idp.url.replace("localhost", "LOCALHOST") + "/.", "check ONMYRADAR_OIDC_ISSUER"),
    ]:
        settings.SSO = settings.SSO._replace(issuer=issuer)
        assert "Sign in with single sign-on" in client.get("/login/").text
        assert_refused(client, client.get(START), cause)
    assert client.post("/login/", {"username": "owner", "password": PASSWORD}).status_code == 302


def test_with_passwords_off_no_password_is_taken(web, admin, settings):
    settings.PASSWORDS = False
    visitor, join = Client(), f"/join/{invitations.issue(admin.actor)}/"
    before = list(User.objects.values())
    for client, address, form in [
        (visitor, "/login/", {"username": "owner", "password": PASSWORD}),
        (visitor, join, {"username": "new", "password": PASSWORD}),
        (web, "/account/", {"current": PASSWORD, "password": "another-password"}),
    ]:
        assert 'type="password"' not in client.get(address).text
        response = client.post(address, form)
        assert (response.status_code, "switched off" in response.text) == (403, True)
    with pytest.raises(Forbidden, match="sign-in-link"):
        cli("user", "password", "owner", "--password-stdin")
    assert list(User.objects.values()) == before
    assert Invitation.objects.get().uses_left == 1


def test_the_command_line_lets_someone_back_in(client, linked, admin, settings):
    def link_from(*arguments):
        return re.search(r"/login/link/\S+", cli("user", *arguments))[0]

    settings.PASSWORDS = False
    link = link_from("add", "root", "--admin")
    assert "Sign in as root?" in client.get(link).text
    assert not get_user(client).is_authenticated
    client.post(link)
    assert get_user(client).is_admin
    assert Client().post(link).status_code == 404

    client.post(link_from("sign-in-link", "owner"))
    assert get_user(client) == linked
    cli("user", "unlink", "owner")
    assert not get_user(client).is_authenticated
    assert not Identity.objects.exists()

    expired = link_from("sign-in-link", "admin")
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    deactivated = link_from("sign-in-link", "owner")
    users.set_active(admin.actor, username="owner", active=False)
    assert client.post(expired).status_code == client.post(deactivated).status_code == 404


@pytest.mark.django_db(transaction=True)
def test_the_link_survives_backup_and_restore(client, idp, linked, tmp_path):
    backups.create(tmp_path / "backup.zip")
    User.objects.all().delete()
    backups.restore(tmp_path / "backup.zip")
    arrive(client, idp, "id-1")
    assert get_user(client).username == "owner"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"CLIENT_SECRET": ""}, "also needs ONMYRADAR_OIDC_CLIENT_SECRET"),
        ({"ISSUER": "http://id.example.com"}, "must be an https address"),
        ({"ISSUER": "id.example.com"}, "must be an https address"),
    ],
)
def test_wrong_settings_are_named(monkeypatch, wrong, cause):
    right = {"ISSUER": "https://id.example.com", "CLIENT_ID": "a", "CLIENT_SECRET": "b"}
    for name, value in (right | wrong).items():
        monkeypatch.setenv(f"ONMYRADAR_OIDC_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=cause):
        installation.single_sign_on()
