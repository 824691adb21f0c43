import re

import pytest

from onmyradar.agents import agents
from onmyradar.context import load
from onmyradar.core.refusals import Forbidden, Invalid, LimitReached, NotFound, Refusal
from onmyradar.mcp import registry
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import KINDS
from tests.support import build
from tests.support.build import refused
from tests.support.mcp import race

WORKERS = ["system", "strategy", "goals", "active-work", "state", "feedback"]


@pytest.fixture
def call(owner, bot, squad):
    return lambda tool, **given: registry.call(
        build.caller(owner), tool, {"session": bot.session_id} | given
    )


def succeeds(call, tool, **arguments):
    try:
        return bool(call(tool, **arguments))
    except Refusal:
        return False


@pytest.mark.parametrize(
    ("role", "loads", "writes"),
    [
        ("scanner", ["system", "strategy", "goals", "state"], ["state"]),
        ("worker", WORKERS, ["active-work", "state"]),
        ("lead", [*WORKERS, "briefing"], ["goals", "active-work", "state", "briefing"]),
        ("evaluator", [*WORKERS, "briefing"], ["active-work", "state", "feedback"]),
    ],
)
def test_each_role_loads_reads_and_writes_exactly_its_layers(
    owner, agent, squad, call, role, loads, writes
):
    companies.seat(owner.actor, agent, squad, role=role)
    text = load.gather(owner.actor, agent).text("")
    assert (
        re.findall(r"Text of ([\w-]+)", text)
        == re.findall(r"^### (\S+) \(r1\) · now$", text, re.MULTILINE)
        == loads
    )
    assert "learnings (r1)" in text
    assert set(re.findall(r"Text of ([\w-]+)", call("squad_read", query="text"))) == {
        *loads,
        "learnings",
    }
    assert [
        kind
        for kind in KINDS
        if succeeds(call, "squad_write", layer=kind, action="update", revision=1, body="New")
    ] == writes
    assert [
        kind
        for kind in KINDS
        if succeeds(call, "squad_write", layer=kind, action="append", body="More")
    ] == [
        *writes,
        "learnings",
    ]


def test_layer_0_and_the_prompt_stay_at_the_smallest_budget(owner, agent, squad):
    for kind in ("system", "strategy"):
        layers.save(owner.actor, squad.company, kind, body=f"{kind}\n\n" * 6_000, base=1)
    gathered = load.gather(owner.actor, agent, budget=2_000)
    assert gathered.text("").count("system\n") == 6_000
    assert "You work on the API." in gathered.text("")
    assert (
        "Cut short: strategy. Dropped: goals, active-work, state, feedback. "
        "Read in full with squad_read." in gathered.layers
    )


def test_an_agent_outside_a_squad_is_untouched(owner, agent, squad, call):
    companies.unseat(owner.actor, agent, squad)
    text = load.gather(owner.actor, agent).text("")
    assert not re.search("squad|layer|Text of", text, re.IGNORECASE)
    with refused(NotFound, "no squad"):
        call("squad_read", layer="state")


def test_no_agent_sees_or_writes_anothers_state(owner, agent, squad):
    other = agents.create(owner.actor, name="other")
    companies.seat(owner.actor, other, squad, role="lead")
    session = build.session(owner, other)
    seen = [
        registry.call(build.caller(owner), "squad_read", {"session": session.session_id} | given)
        for given in ({"layer": "state"}, {"query": "state"})
    ]
    assert "Text of state" not in "".join([*seen, load.gather(owner.actor, other).text("")])
    with refused(Forbidden):
        layers.append(session, agent, "state", body="Mine now")


def test_updates_need_the_current_revision_and_keep_to_the_limits(owner, squad, call):
    write = {"layer": "active-work", "action": "update"}
    with refused(Invalid, "needs the `revision`"):
        call("squad_write", body="b", **write)
    with refused(Invalid, "limit is 64,000"):
        call("squad_write", body="x" * 64_001, revision=1, **write)
    call("squad_write", body="x" * 64_000, revision=1, **write)
    with refused(Refusal, "revision=2.*squad_read"):
        call("squad_write", body="b", revision=1, **write)
    with refused(LimitReached):
        call("squad_write", layer="active-work", action="append", body="b")
    assert (
        layers.restore_revision(owner.actor, squad, "active-work", number=1, base=2).body
        == "Text of active-work."
    )


def test_layer_writes_count_towards_the_sessions_allowance(agent, bot, call):
    for _ in range(119):
        layers.append(bot, agent, "state", body="x")
    build.memory(bot, agent)
    with refused(LimitReached, "120"):
        call("squad_write", layer="learnings", action="append", body="x")


def test_only_an_owner_who_is_a_member_seats_an_agent_and_it_leaves_with_them(
    owner, teammate, agent, squad
):
    theirs = agents.create(teammate.actor, name="theirs")
    with refused(NotFound):
        companies.seat(teammate.actor, theirs, squad, role="lead")
    companies.add_member(owner.actor, squad.company_id, username="teammate")
    companies.seat(teammate.actor, theirs, squad, role="lead")
    companies.remove_member(owner.actor, squad.company_id, username="teammate")
    assert [seat.agent for seat in companies.seats(owner.actor, squad)] == [agent]


def test_script_in_a_layer_stays_text(web, owner, squad):
    layers.save(owner.actor, squad, "goals", body="</textarea><script>alert(1)", base=1)
    for page in ("", "edit/", "history/"):
        html = web.get(f"/squads/{squad.company_id}/research/_layers/goals/{page}").text
        assert "alert" in html
        assert "<script>alert" not in html


def test_parallel_appends_from_two_agents_lose_nothing(server, owner, agent, squad, token):
    def append(client, number):
        client.load("other" if number % 2 else "backend")
        return [
            client.attempt(
                "squad_write", layer="active-work", action="append", body=f"<{number}.{n}>"
            )
            for n in range(15)
        ]

    companies.seat(owner.actor, agents.create(owner.actor, name="other"), squad, role="lead")
    assert [reply.text for reply in race(server, token, agent, append) if reply.is_error] == []
    assert len(set(re.findall(r"<.*?>", layers.get(owner.actor, squad, "active-work").body))) == 120
