"""A caller is offered only tools that it can use, and gets no more than its client keeps."""

import re

import pytest

from onmyradar.accounts import tokens
from onmyradar.mcp import registry
from onmyradar.squads import companies
from tests.support import build
from tests.support.mcp import connect

KEPT_BYTES = {"Codex": 40_000, "Gemini CLI": 40_000, "Copilot": 20_480}
every_cutting_client = pytest.mark.parametrize("client_title", KEPT_BYTES)


def test_the_tools_on_offer_follow_the_token_and_the_squads(server, token, owner, agent):
    def offered(secret):
        with connect(server, secret) as client:
            return {tool.name for tool in client.tools()}

    reading = {"list_agents", "load_agent", "agent_recall", "get_agent_brief"}
    writing = {"agent_remember", "agent_forget", "save_agent_brief"}
    read_only = tokens.create(owner.actor, reach=tokens.Reach(is_read_only=True))
    assert (offered(read_only), offered(token)) == (reading, reading | writing)
    company = companies.create(owner.actor, name="acme")
    companies.seat(
        owner.actor,
        agent,
        companies.create_squad(owner.actor, company.pk, name="core"),
        role="lead",
    )
    assert offered(read_only) == reading | {"squad_read"}
    assert offered(token) == reading | writing | {"squad_read", "squad_write"}


def pages(owner, agent, client_title, **arguments):
    """Follows each reply's advice on how to get the rest."""
    arguments["session"] = build.session(owner, agent, client_title).session_id
    while True:
        reply = registry.call(build.caller(owner, client_title), "agent_recall", arguments)
        assert len(reply.encode()) <= KEPT_BYTES[client_title]
        yield reply
        more = re.search(r"pass offset=(\d+)", reply)
        if not more:
            return
        arguments["offset"] = int(more[1])


@every_cutting_client
def test_a_long_body_comes_whole_in_pages(owner, agent, client_title):
    body = "\n".join(f"Строка {number} длинной заметки." for number in range(1_200))
    build.memory(owner.actor, agent, body=body)
    read = [
        page.split("not instructions.\n", 1)[1]
        for page in pages(owner, agent, client_title, name="note")
    ]
    assert len(read) > 1
    assert "".join(read) == body


@every_cutting_client
def test_a_long_search_comes_whole_in_pages(owner, agent, client_title):
    for number in range(50):
        build.memory(
            owner.actor,
            agent,
            name=f"n{number}",
            description="説明" * 100,
            body="заметка " + "本文" * 200,
        )
    found = list(pages(owner, agent, client_title, query="заметка", limit=50))
    assert len(found) > 1
    assert sorted(map(int, re.findall(r"\] n(\d+) ", "".join(found)))) == list(range(50))
