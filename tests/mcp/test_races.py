"""Eight clients at once, through a server with two workers."""

import re

from onmyradar.memories import reading
from tests.support import build
from tests.support.mcp import race


def test_parallel_appends_are_all_stored(server, owner, agent, token):
    def append(client, number):
        return [
            client.attempt("agent_remember", action="append", name="log", body=f"<{number}.{n}>")
            for n in range(50)
        ]

    build.memory(owner.actor, agent, "log")
    assert [reply.text for reply in race(server, token, agent, append) if reply.is_error] == []
    memory = reading.get(owner.actor, agent, "log")
    assert sorted(re.findall(r"<(.*?)>", memory.body)) == sorted(
        f"{c}.{n}" for c in range(8) for n in range(50)
    )
    assert list(memory.revisions.values_list("revision", flat=True)) == list(range(401, 0, -1))


def test_of_racing_updates_from_one_revision_exactly_one_wins(server, owner, agent, token):
    names = [f"note-{n}" for n in range(10)]

    def update(client, number):
        return [
            client.attempt(
                "agent_remember", action="update", name=name, revision=1, body=f"{number}"
            )
            for name in names
        ]

    for name in names:
        build.memory(owner.actor, agent, name)
    replies = race(server, token, agent, update)
    assert sorted(reply.text for reply in replies if not reply.is_error) == [
        f"Updated {name} (r2)." for name in names
    ]
    assert all("revision=2" in reply.text for reply in replies if reply.is_error)


def test_racing_creates_never_pass_2000(server, owner, agent, token):
    def create(client, number):
        content = {"action": "create", "type": "user", "description": "d", "body": "b"}
        return [
            client.attempt("agent_remember", name=f"m-{number}-{n}", **content) for n in range(4)
        ]

    build.fill(agent, 1_990)
    refusals = [reply.text for reply in race(server, token, agent, create) if reply.is_error]
    assert reading.live(owner.actor, agent).count() == 2_000
    assert len(refusals) == 22
    assert all("Consolidate or forget some first." in text for text in refusals)
