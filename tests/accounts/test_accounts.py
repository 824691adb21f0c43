import re
from datetime import timedelta

import pytest
from django.utils import timezone

from onmyradar.accounts import invitations, tokens, users
from onmyradar.accounts.models import Invitation, Token, User
from onmyradar.core.refusals import Invalid, NameTaken, NotFound
from tests.support import build
from tests.support.build import PASSWORD, refused

pytestmark = pytest.mark.django_db


def join(client, secret, username="newcomer", password=PASSWORD):
    return client.post(f"/join/{secret}/", {"username": username, "password": password})


def test_the_first_run_link_makes_one_administrator(client):
    first, second = invitations.issue_first_run(), invitations.issue_first_run()
    assert join(client, first, "First").url == "/agents/"
    assert User.objects.get(username="first").is_admin
    assert join(client, first).status_code == join(client, second).status_code == 404
    assert invitations.issue_first_run() is None


def test_a_first_run_link_dies_when_an_administrator_is_added_another_way(client):
    secret = invitations.issue_first_run()
    build.user("root", is_admin=True)
    assert join(client, secret).status_code == 404


def test_an_invitation_survives_a_mistake_and_works_once(client, admin):
    build.sign_in(client, admin)
    secret = re.search(r"/join/([\w-]+)/", client.post("/people/", {"label": "New"}).text)[1]
    client.logout()
    assert "too short" in join(client, secret, password="x9!").text
    assert "is taken" in join(client, secret, "admin").text
    assert join(client, secret).status_code == 302
    assert not User.objects.get(username="newcomer").is_admin
    assert join(client, secret, "another").status_code == 404


def test_expired_and_withdrawn_invitations_do_not_work(client, admin):
    withdrawn = invitations.issue(admin.actor)
    invitations.withdraw(admin.actor, invitation_id=Invitation.objects.get().pk)
    expired = invitations.issue(admin.actor)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert join(client, withdrawn).status_code == join(client, expired).status_code == 404


def test_sign_in_pauses_after_five_failures(client, owner, teammate):
    def attempt(username, password):
        return client.post("/login/", {"username": username, "password": password})

    assert [attempt("Owner", "wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert "Try again in 15 minutes" in attempt("owner", PASSWORD).text
    assert attempt("teammate", PASSWORD).url == "/agents/"


def test_changing_the_password_needs_the_current_one(web, owner):
    assert (
        web.post("/account/", {"current": "wrong", "password": "another-password"}).status_code
        == 422
    )
    web.post("/account/", {"current": PASSWORD, "password": "another-password"})
    owner.refresh_from_db()
    assert owner.check_password("another-password")
    assert web.get("/agents/").status_code == 200


def test_deactivating_ends_sign_in_and_tokens_until_reactivated(web, admin, owner, token):
    users.set_active(admin.actor, username="owner", active=False)
    assert tokens.authenticate(token) is None
    users.set_active(admin.actor, username="owner", active=True)
    assert tokens.authenticate(token) == owner.pk
    assert web.get("/agents/").url.startswith("/login/")


def test_only_the_right_password_learns_that_an_account_is_deactivated(client, admin, owner):
    def attempt(password):
        return client.post("/login/", {"username": "Owner", "password": password}).text

    users.set_active(admin.actor, username="owner", active=False)
    assert "This account is deactivated" in attempt(PASSWORD)
    assert client.get("/agents/").url.startswith("/login/")
    assert "do not match" in attempt("wrong")
    for _ in range(3):
        attempt("wrong")
    assert "deactivated" not in attempt(PASSWORD)  # Guesses made during the pause learn nothing.


def test_only_an_administrator_deactivates_and_never_themselves(admin, owner):
    with refused(NotFound):
        users.set_active(owner.actor, username="admin", active=False)
    with refused(Invalid, "yourself"):
        users.set_active(admin.actor, username="admin", active=False)


def test_a_token_is_stored_hashed_records_its_use_and_can_be_revoked(owner, stranger, token):
    assert token not in str(build.every_row())
    assert tokens.authenticate(token) == owner.pk
    stored = Token.objects.get()
    assert stored.last_used_at
    with refused(NotFound):
        tokens.revoke(stranger.actor, token_id=stored.pk)
    tokens.revoke(owner.actor, token_id=stored.pk)
    assert tokens.authenticate(token) is None


def test_limits_on_usernames_passwords_and_labels(owner):
    users.create(username="u" * 40, password="x7!kq0pw")
    tokens.create(owner.actor, label="l" * 80)
    for username, password in [("u" * 41, PASSWORD), ("a/b", PASSWORD), ("short", "x7!kq0p")]:
        with refused(Invalid):
            users.create(username=username, password=password)
    with refused(NameTaken):
        users.create(username="OWNER", password=PASSWORD)
    with refused(Invalid, "limit is 80"):
        tokens.create(owner.actor, label="l" * 81)
