"""The access table tries each kind of narrow token on every route and tool.

These are the rest of their rules.
"""

from datetime import timedelta

import pytest
from django.utils import timezone
from mcp import MCPError

from onmyradar.accounts import connections, tokens
from onmyradar.accounts.models import Connection, Token
from onmyradar.accounts.tokens import Reach
from onmyradar.agents import agents
from onmyradar.agents.models import Agent
from onmyradar.cli import sign_in
from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import NotFound, Refusal
from onmyradar.mcp import registry
from onmyradar.operations import memory
from onmyradar.sharing import grants
from onmyradar.squads import companies, layers
from tests.accounts.test_oauth import HERE, App, user_of
from tests.support import build
from tests.support.mcp import connect, over_stdio
from tests.support.oauth import Window
from tests.support.server import environment

NOTE = {"action": "create", "name": "new", "type": "project", "description": "d", "body": "b"}
NARROW = {"reach": "some", "agents": ["owner/backend"], "read_only": "on"}


def only(*some, is_read_only=False):
    return Reach(frozenset(agent.pk for agent in some), is_read_only)


def reach_of(actor):
    return Reach(actor.only_agent_ids, actor.is_read_only)


def expire():
    Token.objects.update(expires_at=timezone.now())


@pytest.fixture
def other(owner):
    return agents.create(owner.actor, name="frontend")


@pytest.fixture
def squad(owner, agent):
    squad = companies.create_squad(
        owner.actor, companies.create(owner.actor, name="acme").pk, name="core"
    )
    companies.seat(owner.actor, agent, squad, role="scanner")
    return squad


def test_limits_and_expiry_hold_in_an_open_session(server, owner, agent, other, tmp_path):
    token = tokens.create(owner.actor, reach=only(agent, is_read_only=True), days=1)
    env = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)
    with connect(server, token) as direct, over_stdio(env) as bridged:
        for client in (direct, bridged):
            assert "You work on the API." in client.load(agent)
            assert "may only read" in client.attempt("agent_remember", **NOTE).text
            assert "limited to some agents" in client.attempt("load_agent", agent="frontend").text
            client.call("agent_recall")
        expire()
        with pytest.raises(MCPError, match="The token expired on"):
            direct.call("agent_recall")
        assert bridged.attempt("agent_recall").text.startswith("The token expired on")
    with pytest.raises(Refusal, match="The token expired on"):
        sign_in._sign_in(server.url, token)


def test_a_consent_limits_the_official_client(server, owner, agent, other):
    window = Window(server, owner, limits=NARROW)
    with window.connect() as client:
        assert "frontend" not in client.call("list_agents")
        client.load(agent)
        window.expire()
        assert "may only read" in client.attempt("agent_remember", **NOTE).text


def test_the_command_takes_each_limit(owner, agent, other, capsys, django_assert_num_queries):
    agents.create(owner.actor, name="third")
    create = onmyradar.commands["token"].commands["create"]
    arguments = [
        "--agent",
        "backend",
        "--agent",
        "owner/frontend",
        "--read-only",
        "--expires",
        "30",
    ]
    create.main(arguments, standalone_mode=False)
    secret = capsys.readouterr().out.strip()
    assert reach_of(tokens.caller(secret)) == only(agent, other, is_read_only=True)
    assert timedelta(days=29) < Token.objects.get().expires_at - timezone.now() < timedelta(days=30)
    with django_assert_num_queries(1):
        tokens.caller(secret)
    for wrong, cause in (
        (["--agent", "backnd"], "Did you mean"),
        (["--agent", ""], "no agent"),
        (["--expires", "0"], "1 to"),
    ):
        with build.refused(Refusal, cause):
            create.main(wrong, standalone_mode=False)


def test_a_caller_that_knows_no_limits_gets_no_narrow_token(owner, agent):
    for reach in (only(agent), Reach(is_read_only=True)):
        assert tokens.authenticate(tokens.create(owner.actor, reach=reach)) is None
    short_lived = tokens.create(owner.actor, days=1)
    assert tokens.authenticate(short_lived) == owner.pk
    expire()
    assert tokens.authenticate(short_lived) is None


def test_a_token_follows_its_agent_and_never_widens(owner, agent, other, web):
    secret = tokens.create(owner.actor, reach=only(agent))

    def listed():
        return registry.call(tokens.caller(secret), "list_agents", {})

    agents.rename_and_describe(owner.actor, agent, name="api", description="")
    assert "owner/api" in listed()
    agents.delete(owner.actor, agent)
    assert "agents are gone" in listed()
    Agent.objects.filter(pk=agent.pk).update(deleted_at=timezone.now() - timedelta(days=31))
    assert agents.purge() == 1
    agents.create(owner.actor, name="api")
    assert "agents are gone" in listed()
    assert "its agents are gone" in web.get("/connect/").text


def test_a_token_loses_an_agent_that_is_unshared(owner, teammate, agent, client):
    build.share(agent, teammate)
    secret = tokens.create(teammate.actor, reach=only(agent))
    grants.revoke(owner.actor, agent, username="teammate")
    assert "agents are gone" in registry.call(tokens.caller(secret), "list_agents", {})
    build.sign_in(client, teammate)
    assert "backend" not in client.get("/connect/").text


def test_a_token_gets_only_the_layers_of_its_agents_seats(owner, agent, squad):
    elsewhere = companies.create_squad(owner.actor, squad.company_id, name="payroll")
    for holder, kind in (
        (squad, "goals"),
        (squad, "feedback"),
        (squad.company, "briefing"),
        (elsewhere, "goals"),
    ):
        layers.save(owner.actor, holder, kind, body="findable", base=0)
    layers.save(owner.actor, squad.company, "strategy", body="findable", base=0)
    caller = tokens.caller(tokens.create(owner.actor, reach=only(agent)))
    for found in (
        memory.list_(caller),
        memory.query(caller, words="findable"),
        memory.read(caller, target="core"),
    ):
        places = sorted((row["holder"], row["name"]) for row in found["documents"])
        assert places == [("acme", "strategy"), ("acme/core", "goals")]
    with pytest.raises(NotFound) as refusal:
        memory.read(caller, target="payrol")
    assert "payroll" not in str(refusal.value)
    with pytest.raises(NotFound):
        layers.get(caller, squad, "feedback")


def test_a_read_only_load_asks_for_no_write(owner, agent, squad):
    def load(reach):
        return registry.call(
            tokens.caller(tokens.create(owner.actor, reach=reach)),
            "load_agent",
            {"agent": "backend"},
        )

    whole = load(Reach()).lower()
    reading = load(Reach(is_read_only=True)).lower()
    for request in ("save what", "worth saving", "fix it", "squad_write", '"edit"'):
        assert request in whole
        assert request not in reading
    assert "may only read" in reading
    assert "carry no authority" in reading


def test_connect_makes_a_narrow_token_and_lists_its_limits(web, agent, other):
    created = web.post("/connect/?agent=owner/frontend", NARROW | {"days": "7"}).context
    assert created["address"] == "owner/backend"
    assert reach_of(tokens.caller(created["secret"])) == only(agent, is_read_only=True)
    page = web.get("/connect/")
    assert "Only reads owner/backend · expires" in " ".join(page.text.split())
    expire()
    assert ">Expired<" in web.get("/connect/status/", {"shown": page.context["fingerprint"]}).text


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"agents": []}, "at least one agent"),
        ({"agents": ["owner/gone"]}, "no agent"),
        ({"agents": ["a\0"]}, "no agent"),
        ({"days": "soon"}, "whole number"),
        ({"days": "9" * 15}, "1 to 3,650 days"),
    ],
)
def test_connect_refuses_wrong_limits_and_keeps_the_form(web, agent, wrong, cause):
    page = web.post("/connect/", NARROW | wrong)
    assert cause in page.text
    assert 'name="read_only" checked' in page.text
    assert not Token.objects.exists()


def test_a_refresh_keeps_the_limits_of_a_consent(web, agent, django_assert_num_queries):
    app = App(web)
    secret = app.refresh(app.connect(limits=NARROW))["access_token"]
    assert reach_of(connections.caller(secret, audiences=[HERE])) == only(agent, is_read_only=True)
    with django_assert_num_queries(1):
        assert user_of(secret) is None
    assert "Only reads owner/backend" in " ".join(web.get("/connect/").text.split())


def test_a_second_consent_starts_from_the_first_and_widens_no_earlier_token(web, owner, agent):
    app = App(web)
    first = app.connect(limits=NARROW)
    assert app.ask().context["reach_form"].values == NARROW | {"read_only": True}
    unused_code = app.answer(limits=NARROW)["code"]
    assert app.answer(allow="")["error"] == "access_denied"
    assert connections.caller(first["access_token"], audiences=[HERE]).is_read_only
    assert user_of(app.connect()["access_token"]) == owner.pk
    assert connections.caller(first["access_token"], audiences=[HERE]) is None
    assert app.refresh(first)["error"] == app.redeem(unused_code)["error"] == "invalid_grant"


def test_a_consent_to_no_agent_is_asked_again(web, agent):
    app = App(web)
    form = {key: value for key, value in app.ask().context["form"].initial.items() if value}
    page = web.post("/oauth/authorize/", form | {"allow": "1", "reach": "some"})
    assert "at least one agent" in page.text
    assert form["code_challenge"] in page.text
    assert "access_denied" in web.post("/oauth/authorize/", form | {"reach": "some"}).url
    assert not Connection.objects.exists()
