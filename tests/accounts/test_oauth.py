import base64
import hashlib
from datetime import timedelta
from urllib.parse import parse_qs, parse_qsl, urlsplit

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken

from onmyradar.accounts import connections, users
from onmyradar.accounts.models import User
from onmyradar.core import limits

BACK, HERE, VERIFIER = "http://localhost:4000/callback", "http://localhost/mcp", "v" * 50
CHALLENGE = (
    base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
)


def register(**metadata):
    metadata = {"redirect_uris": [BACK], "token_endpoint_auth_method": "none"} | metadata
    return Client().post("/oauth/register/", metadata, content_type="application/json")


class App:
    def __init__(self, web, **metadata):
        self.web, self.registration = web, register(**metadata).json()
        self.identity = {
            key: self.registration[key]
            for key in self.registration.keys() & {"client_id", "client_secret"}
        }

    def ask(self, **changes):
        query = {
            "client_id": self.identity["client_id"],
            "redirect_uri": BACK,
            "response_type": "code",
            "state": "s",
        }
        query |= {
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": HERE,
        } | changes
        return self.web.get(
            "/oauth/authorize/", {key: value for key, value in query.items() if value}
        )

    def answer(self, allow="1", limits=(), **changes):
        form = {
            key: value
            for key, value in self.ask(**changes).context["form"].initial.items()
            if value
        }
        form.update(limits)
        return dict(
            parse_qsl(
                urlsplit(self.web.post("/oauth/authorize/", form | {"allow": allow}).url).query
            )
        )

    def token(self, **form):
        return Client().post("/oauth/token/", self.identity | form).json()

    def redeem(self, code, **changes):
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": BACK,
            "code_verifier": VERIFIER,
        }
        return self.token(**form | changes)

    def connect(self, **changes):
        return self.redeem(self.answer(**changes)["code"])

    def refresh(self, tokens, **changes):
        return self.token(
            grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes
        )

    def give_up(self, secret):
        assert Client().post("/oauth/revoke/", self.identity | {"token": secret}).status_code == 200


def let_minutes_pass(minutes):
    RefreshToken.objects.update(revoked=F("revoked") - timedelta(minutes=minutes))


def user_of(secret):
    return connections.authenticate(secret, audiences=[HERE])


@pytest.mark.parametrize("method", ["none", "client_secret_post"])
@pytest.mark.parametrize("scope", ["", "offline_access", "mcp a-name-of-its-own"])
def test_any_ordinary_client_connects(web, owner, method, scope):
    assert (
        user_of(App(web, token_endpoint_auth_method=method).connect(scope=scope)["access_token"])
        == owner.pk
    )


def test_a_code_needs_approval_pkce_and_a_registered_address_and_works_once(web):
    app = App(web)
    assert app.answer(allow="")["error"] == "access_denied"
    assert not connections.Connection.objects.exists()
    assert "error=invalid_request" in app.ask(code_challenge="").url
    assert app.ask(redirect_uri="https://other.example.com/").status_code == 400
    assert app.ask(redirect_uri="http://localhost:4001/callback").status_code == 200
    assert app.redeem(app.answer()["code"], code_verifier="w" * 50)["error"] == "invalid_grant"
    code = app.answer()["code"]
    assert ("access_token" in app.redeem(code), "access_token" in app.redeem(code)) == (True, False)
    assert app.ask(approval_prompt="auto").status_code == 200


def test_a_token_needs_an_active_user_the_scope_the_audience_and_time(web, owner):
    app = App(web)
    assert user_of(app.registration["registration_access_token"]) is None
    assert user_of(app.connect(resource="https://other.example.com/mcp")["access_token"]) is None
    secret = app.connect()["access_token"]
    for rows, field, wrong in [
        (User.objects, "is_active", False),
        (AccessToken.objects.filter(user=owner), "scope", "offline_access"),
        (AccessToken.objects.filter(user=owner), "expires", timezone.now() - timedelta(seconds=1)),
    ]:
        assert user_of(secret) == owner.pk
        right = getattr(rows.last(), field)
        rows.update(**{field: wrong})
        assert user_of(secret) is None
        rows.update(**{field: right})


def test_a_used_refresh_token_works_briefly_and_then_is_refused_alone(web, owner):
    app = App(web)
    first = app.connect()
    second = app.refresh(first)
    let_minutes_pass(limits.APP_REFRESH_GRACE_MINUTES - 1)
    connections.purge()
    sibling = app.refresh(first)
    let_minutes_pass(1)
    assert app.refresh(first)["error"] == "invalid_grant"
    app.give_up(first["refresh_token"])
    for tokens in (first, second, sibling, app.refresh(second), app.refresh(sibling)):
        assert user_of(tokens["access_token"]) == owner.pk


def test_a_refresh_keeps_to_its_app_its_audience_and_the_idle_limit(web):
    app = App(web)
    tokens = app.connect(resource="https://other.example.com/mcp")
    other_app = App(web)
    other_app.connect()
    assert other_app.refresh(tokens)["error"] == "invalid_grant"
    other_app.give_up(tokens["refresh_token"])
    assert app.refresh(tokens, resource=HERE)["error"] == "invalid_target"
    tokens = app.refresh(tokens)
    assert user_of(tokens["access_token"]) is None
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=limits.APP_IDLE_DAYS))
    assert app.refresh(tokens)["error"] == "invalid_grant"


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_signing_out_ends_every_token_of_that_sign_in(web, owner, kind):
    app = App(web)
    elsewhere = app.connect()
    first = app.connect()
    family = [first, app.refresh(first), app.refresh(first)]
    app.give_up(family[1][kind])
    for tokens in family:
        assert user_of(tokens["access_token"]) is None
        assert app.refresh(tokens)["error"] == "invalid_grant"
    assert user_of(app.refresh(elsewhere)["access_token"]) == owner.pk


def test_a_deactivated_person_gets_no_tokens_until_reactivated(web, owner, admin):
    app = App(web)
    tokens = app.connect()
    code = app.answer()["code"]
    users.set_active(admin.actor, username="owner", active=False)
    assert app.refresh(tokens)["error"] == "invalid_grant"
    assert app.redeem(code)["error"] == "invalid_grant"
    let_minutes_pass(60)
    users.set_active(admin.actor, username="owner", active=True)
    assert user_of(app.refresh(tokens)["access_token"]) == owner.pk


def test_every_answer_names_the_advertised_issuer_once(web):
    app = App(web)
    issuer = web.get("/.well-known/oauth-authorization-server").json()["issuer"]
    assert app.answer()["iss"] == issuer
    assert app.answer(allow="")["iss"] == issuer
    for refusal in (app.ask(code_challenge=""), app.ask(resource="nowhere")):
        assert parse_qs(urlsplit(refusal.url).query)["iss"] == [issuer]


def test_a_revoked_apps_tokens_stay_dead_when_it_is_approved_again(web, owner):
    app = App(web)
    third = app.connect()
    connections.revoke(owner.actor, connection_id=connections.owned_by(owner.actor).get().pk)
    app.connect()
    assert (user_of(third["access_token"]), app.refresh(third)["error"]) == (None, "invalid_grant")


@pytest.mark.parametrize(
    "metadata",
    [
        {"redirect_uris": ["http://example.com/callback"]},
        {"redirect_uris": ["https://example.com/ http://example.com/"]},
        {"redirect_uris": ["javascript://localhost/%0aalert(1)"]},
        {"redirect_uris": ["https://example.com/\x00"]},
        {"redirect_uris": "https://example.com/"},
        {"grant_types": ["password"]},
        {"client_name": "x" * limits.APP_METADATA_BYTES},
    ],
    ids=range(7),
)
def test_registration_refuses(db, metadata):
    assert register(**metadata).json()["error"] == "invalid_client_metadata"
    assert not Application.objects.exists()


def test_unapproved_registrations_make_room_and_approved_ones_stay(web, monkeypatch):
    monkeypatch.setattr(limits, "UNAPPROVED_APPS", 2)
    App(web, client_name="approved").connect()
    for name in "abc":
        assert (
            register(
                client_name=name, redirect_uris=["cursor://anysphere.cursor-mcp/oauth/callback"]
            ).status_code
            == 201
        )
    assert sorted(Application.objects.values_list("name", flat=True)) == ["approved", "b", "c"]


def test_a_malformed_parameter_is_refused(web):
    app = App(web)
    assert app.ask(resource="http://[x").status_code == 400
    assert "error" in app.token(client_id="\x00", grant_type="authorization_code", code="\x00")
