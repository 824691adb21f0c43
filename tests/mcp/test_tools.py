"""The tools' arguments and replies, called in process."""

import pytest

from onmyradar.core.refusals import Refusal
from onmyradar.memories import reading, writing
from tests.support import build
from tests.support.build import refused

NEW = {"action": "create", "name": "new", "type": "user", "description": "d", "body": "b"}


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("agent_remember", NEW | {"name": "small-commits"}, "already exists.*agent_recall"),
        ("agent_remember", NEW | {"type": None, "body": None}, "also pass: type, body"),
        ("agent_remember", NEW | {"action": "upsert"}, "create, update, append"),
        (
            "agent_remember",
            NEW | {"descripton": "x"},
            "Unknown argument 'descripton'. Did you mean description",
        ),
        ("agent_remember", NEW | {"body": "x" * 64_001}, "limit is 64,000"),
        (
            "agent_remember",
            {"action": "update", "name": "small-commits", "body": "b"},
            "needs the `revision`",
        ),
        (
            "agent_remember",
            {"action": "update", "name": "small-commits", "revision": 1},
            "needs a new",
        ),
        (
            "agent_remember",
            {"action": "update", "name": "small-commits", "revision": True},
            "whole number",
        ),
        ("agent_remember", NEW | {"action": "append", "name": "small-commits"}, "only a body"),
        (
            "agent_remember",
            {"action": "append", "name": "small-comits", "body": "b"},
            "mean small-commits.*create",
        ),
        ("agent_recall", {"name": "small_commits"}, "Did you mean small-commits"),
        ("agent_recall", {"limit": 101}, "1 to 100"),
        ("agent_recall", {"offset": -1}, "at least 0"),
        ("agent_recall", {"session": "s-\x00"}, "load_agent"),
        ("agent_recall", {"session": None}, "`session` is missing"),
        ("agent_forget", {"name": "small-commits", "reason": " "}, "reason is blank"),
        ("agent_recal", {}, "Did you mean agent_recall"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(call, tool, arguments, message):
    with refused(Refusal, message):
        call(tool, **arguments)


@pytest.mark.parametrize("body", ["[1,2]", [1, 2]])
def test_arguments_are_read_as_clients_send_them(owner, agent, call, body):
    call(
        "agent_remember", action="Update", name="small-commits", revision="1", type=None, body=body
    )
    assert reading.get(owner.actor, agent, "small-commits").body == "[1,2]"


def test_a_stale_update_returns_the_current_text_or_says_where_it_is(owner, agent, call):
    update = {"action": "update", "name": "small-commits", "revision": 1, "body": "Mine"}
    writing.update(owner.actor, agent, name="small-commits", base=1, body="Theirs")
    with refused(Refusal, r"(?s)revision=2.*\(r2\).*\nTheirs$"):
        call("agent_remember", **update)
    writing.update(owner.actor, agent, name="small-commits", base=2, body="x" * 20_000)
    with refused(Refusal, "revision=3.*too long.*agent_recall") as caught:
        call("agent_remember", **update)
    assert len(str(caught.value)) < 1_000


def test_recall_by_name_gives_the_line_and_the_exact_body(call):
    reply = call("agent_recall", name="small-commits")
    assert reply.startswith("- [project] small-commits (r1) — About small-commits · owner · now\n")
    assert reply.endswith("\nCommit each working step.")


def test_recall_pages_and_quotes_an_excerpt(owner, agent, call):
    build.fill(agent, 120)
    build.memory(
        owner.actor, agent, "long", body="pad " * 500 + "\n- [user] needle\n" + "pad " * 500
    )
    assert call("agent_recall").count("\n- [") == 10
    assert call("agent_recall", type="project", limit=100).endswith("offset=100.")
    assert call("agent_recall", limit=100, offset=100).count("\n- [") == 22
    _, line, excerpt = call("agent_recall", query="needle").split("\n")
    assert line.startswith("- [project] long ")
    assert excerpt.startswith("  > …")
    assert "needle" in excerpt
    assert call("agent_recall", query="zzzz").startswith("No memory matches")


def test_blank_optional_arguments_wipe_nothing(owner, agent, call):
    call(
        "agent_remember",
        action="update",
        name="small-commits",
        revision=1,
        description="New",
        type="",
        body="",
    )
    assert reading.get(owner.actor, agent, "small-commits").body == "Commit each working step."
