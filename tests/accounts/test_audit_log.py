import json
import logging
from io import StringIO

import pytest

from onmyradar.accounts import invitations, tokens, users
from onmyradar.accounts.models import Token
from onmyradar.agents import agents
from onmyradar.agents.models import Agent
from onmyradar.core import audit
from onmyradar.core.refusals import Invalid
from onmyradar.digests import digests
from onmyradar.review import approval, redaction
from onmyradar.sharing import grants, ownership, teams
from onmyradar.squads import companies
from onmyradar.transfer.exporter import exporting
from tests.accounts.test_oauth import App
from tests.support import build
from tests.support.build import PASSWORD
from tests.support.server import run

pytestmark = pytest.mark.django_db(transaction=True)

LEVELS = {"prompt_access": "view", "memory_access": "edit"}


class Log(StringIO):
    @property
    def entries(self):
        return [json.loads(line) for line in self.getvalue().splitlines()]

    @property
    def deeds(self):
        return [f"{entry['by']} {entry['event']}" for entry in self.entries]


@pytest.fixture
def log(monkeypatch, caplog):
    written = Log()
    monkeypatch.setattr(audit.logger, "handlers", [logging.StreamHandler(written)])
    caplog.set_level(logging.INFO, audit.logger.name)
    return written


def test_a_failed_sign_in_names_only_an_account_that_exists(client, owner, log):
    for username in ("my-own-password", "a\x00b", *["Owner"] * 5):
        client.post("/login/", {"username": username, "password": "a-wrong-password"})
    client.post("/login/", {"username": "owner", "password": PASSWORD}, REMOTE_ADDR="127.0.0.2")
    *failures, success = log.entries
    assert [failure["user"] for failure in failures] == [None, None, *["owner"] * 5]
    assert failures[-1]["cause"] == "Too many failed attempts."
    assert (success["event"], success["by"], success["ip"]) == ("sign_in", "owner", "127.0.0.2")
    assert "-password" not in log.getvalue()


def test_accounts_and_tokens_are_logged_without_their_secrets(admin, log):
    invitation = invitations.issue(admin.actor)
    user = invitations.accept(invitation, username="new", password=PASSWORD)
    first = tokens.create(user.actor)
    tokens.revoke(user.actor, token_id=Token.objects.get().pk)
    second = tokens.create(user.actor)
    tokens.give_up(second)
    users.change_password(user, current=PASSWORD, password="the-next-password")
    users.set_active(admin.actor, username="new", active=False)
    assert log.deeds == [
        "admin invitation.issued",
        "None account.created",
        *["new token.created", "new token.revoked"] * 2,
        "new account.password_changed",
        "admin account.deactivated",
    ]
    for secret in (invitation, first, second, PASSWORD, "the-next-password"):
        assert secret not in log.getvalue()


def test_deeds_on_an_agent_are_logged_without_its_text(owner, teammate, agent, log):
    offer = grants.invite(owner.actor, agent, username="teammate", **LEVELS)
    grants.accept(teammate.actor, offer.pk, follow=True)
    teams.share(owner.actor, agent, audience="everyone", **LEVELS)
    teams.unshare(owner.actor, agent, audience="everyone")
    Agent.objects.update(review_first=True)
    bot = build.session(teammate, Agent.objects.get(pk=agent.pk))
    for name in ("xtextx-one", "xtextx-two"):
        build.memory(bot, agent, name, body="xtextx")
    first, second = (
        approval.examine(owner.actor, proposal).shown
        for proposal in approval.waiting_for(owner.actor)
    )
    approval.approve(owner.actor, agent, first)
    approval.reject(owner.actor, agent, second, reason="xtextx")
    exporting.export_agent(teammate.actor, agent)
    keys = [place.key for place in redaction.places(owner.actor, agent, string="xtextx")]
    redaction.redact(owner.actor, agent, string="xtextx", keys=keys)
    grants.revoke(owner.actor, agent, username="teammate")
    ownership.transfer_agent(owner.actor, agent, username="teammate")
    assert log.deeds == [
        "owner share.offered",
        "teammate share.accepted",
        "owner share.offered",
        "owner share.revoked",
        "owner proposal.approved",
        "owner proposal.rejected",
        "teammate export",
        "owner redaction",
        "owner share.revoked",
        "owner transfer",
    ]
    assert {entry["agent"] for entry in log.entries} == {"owner/backend"}
    assert "xtextx" not in log.getvalue()


def test_access_that_comes_and_goes_with_a_company_is_logged(admin, owner, agent, log):
    company = companies.create(admin.actor, name="acme")
    secret = invitations.issue(admin.actor, company=company)
    invitations.accept(secret, username="new", password=None)
    assert (log.deeds[-1], log.entries[-1]["user"]) == ("admin member.added", "new")

    companies.add_member(admin.actor, company.pk, username="owner")
    for shared in (agent, agents.create(admin.actor, name="tools")):
        teams.share(shared.owner.actor, shared, audience="company:acme", **LEVELS)
    companies.remove_member(admin.actor, company.pk, username="owner")
    companies.delete(admin.actor, company, typed_name="acme")
    revoked = [entry["agent"] for entry in log.entries if entry["event"] == "share.revoked"]
    assert revoked == ["owner/backend", "admin/tools"]


def test_a_sign_in_that_an_app_gives_up_is_logged_once(web, log):
    app = App(web)
    secret = app.connect()["refresh_token"]
    for _ in range(2):
        app.give_up(secret)
    assert log.deeds == ["owner app.approved", "owner token.revoked"]
    assert secret not in log.getvalue()


def test_a_repeated_deed_that_changes_nothing_leaves_no_line(admin, owner, agent, log):
    digests.choose(owner.actor, agent, frequency="", destination_id=0)
    users.set_active(admin.actor, username="owner", active=False)
    ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs={})
    assert log.deeds == ["admin account.deactivated"]


def test_what_is_rolled_back_leaves_no_line(owner, teammate, agent, log):
    with pytest.raises(Invalid):
        grants.invite_several(owner.actor, agent, usernames="teammate nobody", **LEVELS)
    assert log.entries == []


def test_any_text_stays_within_its_line(owner, log):
    odd = '"}\n{"event": "forged"}\u2028\x1b[2J %s é'
    audit.record("token.created", owner.actor, label=odd)
    assert [entry["label"] for entry in log.entries] == [odd]
    assert log.getvalue().isascii()


def test_a_command_logs_to_the_file(new_installation, tmp_path):
    env = new_installation() | {"ONMYRADAR_AUDIT_LOG": str(tmp_path / "audit.log")}
    assert run(env, "user", "add", "new", "--password-stdin", stdin=PASSWORD).stderr == ""
    assert json.loads((tmp_path / "audit.log").read_text())["user"] == "new"
