"""The official client against a real server."""

import httpx2
import pytest
from mcp import MCPError

from onmyradar.accounts.models import Token
from onmyradar.memories import trash
from onmyradar.squads import companies
from tests.support import mcp
from tests.support.server import Server, environment, migrated, run


@pytest.mark.parametrize(
    ("mode", "path", "name", "shown"),
    [
        ("auto", "/mcp", "claude-code", "Claude Code"),
        ("legacy", "/mcp/", "工具\r\nX: <b>", "工具 X: <b>"),
    ],
)
def test_the_whole_job_under_the_clients_name(server, owner, agent, token, mode, path, name, shown):
    with mcp.connect(server, token, name=name, mode=mode, path=path) as client:
        assert "owner/backend — The API" in client.call("list_agents")
        assert "You work on the API." in client.load(agent)
        client.call(
            "agent_remember",
            action="create",
            name="ports",
            type="project",
            description="Ports",
            body="80",
        )
        client.call("agent_remember", action="update", name="ports", revision=1, body="8080")
        client.call("agent_remember", action="append", name="ports", body="And 8443")
        assert "ports (r3)" in client.call("agent_recall", query="8443")
        client.call("agent_forget", name="ports", reason="Moved")
        assert client.attempt("agent_recall", name="ports").is_error
    memory = trash.recently_deleted(owner.actor, agent).get()
    assert [memory.deleted_with, *memory.revisions.values_list("tool", flat=True)] == [shown] * 4


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_unknown_tool_is_a_protocol_error(server, token, mode):
    with mcp.connect(server, token, mode=mode) as client:
        with pytest.raises(MCPError, match="Did you mean agent_recall") as raised:
            client.attempt("agent_recal")
        assert raised.value.code == -32602
        assert client.attempt("agent_recall", nonsense=1).is_error


def test_the_definitions_suit_real_clients(server, token, owner, agent):
    company = companies.create(owner.actor, name="acme")
    companies.seat(
        owner.actor,
        agent,
        companies.create_squad(owner.actor, company.pk, name="core"),
        role="lead",
    )
    with mcp.connect(server, token) as client:
        tools, instructions = (
            {tool.name: tool for tool in client.tools()},
            client.client.instructions,
        )
    assert (
        sum(len(tool.model_dump_json(by_alias=True, exclude_none=True)) for tool in tools.values())
        < 10_000
    )
    assert "load_agent" in instructions
    assert len(instructions) <= 512
    for tool in tools.values():
        assert tool.output_schema is None
        for schema in tool.input_schema["properties"].values():
            assert schema["type"] in ("string", "integer", "array")
            assert not schema.keys() & {"$ref", "anyOf", "oneOf"}
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == {
        "list_agents",
        "agent_recall",
        "get_agent_brief",
        "squad_read",
    }
    assert not tools["agent_remember"].annotations.idempotent_hint
    assert tools["load_agent"].meta["anthropic/alwaysLoad"] is True
    assert tools["load_agent"].meta["anthropic/maxResultSizeChars"] > 64_000 + 96_000


def test_only_a_live_token_from_an_expected_origin_gets_in(server, token):
    def status(**headers):
        headers |= {"Accept": "application/json, text/event-stream"}
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return httpx2.post(f"{server.url}/mcp", json=ping, headers=headers).status_code

    bearer = {"Authorization": f"Bearer {token}"}
    assert [status(), status(Authorization="Bearer wrong"), status(**bearer)] == [401, 401, 200]
    assert status(Origin="https://elsewhere.example", **bearer) == 403
    assert status(Host="elsewhere.example", **bearer) == 421
    Token.objects.all().delete()
    assert status(**bearer) == 401


def test_a_session_survives_a_restart(tmp_path):
    env = migrated(environment(tmp_path))
    run(env, "user", "add", "ada", "--password-stdin", stdin="a-good-password\n")
    run(env, "agent", "create", "backend")
    token = run(env, "token", "create").stdout.strip()
    with Server(tmp_path, env) as server, mcp.connect(server, token) as client:
        client.load("ada/backend")
    with Server(tmp_path, env) as server, mcp.connect(server, token) as later:
        assert "No memory matches" in later.call("agent_recall", session=client.session)
