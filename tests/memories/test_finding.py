import pytest

from onmyradar.core.refusals import Invalid
from onmyradar.memories import links, reading, search, trash, writing
from tests.support import build


@pytest.fixture
def find(owner, teammate, agent, bot):
    build.grant(agent, teammate, memory="edit")
    build.memory(
        owner.actor, agent, "deploy", type="reference", body="Use the blue pool. 验证用户身份"
    )
    build.memory(
        bot,
        agent,
        "deploy-freeze",
        type="feedback",
        description="No deploy on Fridays",
        body="Été: 100%",
    )
    build.memory(teammate.actor, agent, "board", body="Mention each deploy there. Don't guess.")
    return lambda **options: [
        memory.name
        for memory in search.fetch(
            reading.memories_in(agent), search.find(owner.actor, agent, **options)
        )
    ]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["board", "deploy-freeze", "deploy"]),
        ({"sort": "name"}, ["board", "deploy", "deploy-freeze"]),
        ({"sort": "type"}, ["deploy-freeze", "board", "deploy"]),
        ({"type": "feedback"}, ["deploy-freeze"]),
        ({"writer": "agent"}, ["deploy-freeze"]),
        ({"writer": "people"}, ["board", "deploy"]),
        ({"writer": "collaborators"}, ["board"]),
        ({"writer": "imported"}, []),
        ({"query": "deploy"}, ["deploy", "deploy-freeze", "board"]),
        ({"query": "BLUE deploy"}, ["deploy", "deploy-freeze", "board"]),
        ({"query": "deploy", "sort": "name"}, ["board", "deploy", "deploy-freeze"]),
        ({"query": "deploy", "writer": "people"}, ["deploy", "board"]),
        ({"query": "Which pool should I pick?"}, ["deploy"]),
        ({"query": "身份"}, ["deploy"]),
        ({"query": "été"}, ["deploy-freeze"]),
        ({"query": "100%"}, ["deploy-freeze"]),
        ({"query": "don't"}, ["board"]),
        ({"query": 'zzz\x00 " _'}, []),
    ],
)
def test_search_filters_and_sorts(find, options, names):
    assert find(**options) == names


def test_the_query_limit(find):
    assert find(query=" ".join(f"é{n:03}" for n in range(100)) + "x") == []
    with pytest.raises(Invalid, match="limit is 500"):
        find(query="x" * 501)


def test_backlinks_follow_the_current_bodies(owner, agent):
    target = build.memory(owner.actor, agent, "small-commits")
    for name, body in {
        "a": "[[small_commits.md|x]]",
        "b": "[x](small-commits.md)",
        "c": "`[[small-commits]]`",
    }.items():
        build.memory(owner.actor, agent, name, body=body)
    assert links.Resolver(owner.actor, agent).linking_to(target) == ["a", "b"]
    writing.update(owner.actor, agent, name="a", base=1, body="No link")
    trash.delete(owner.actor, agent, names=["b"])
    assert links.Resolver(owner.actor, agent).linking_to(target) == []
