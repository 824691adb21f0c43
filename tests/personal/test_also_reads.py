from dataclasses import replace

import pytest

from onmyradar.agents import agents, also_reads
from onmyradar.context import load, short_load
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid, NotFound, Refusal
from onmyradar.memories import pinning
from onmyradar.sharing import grants
from onmyradar.web.shell.agent_pages import agent_url
from tests.support import build


@pytest.fixture
def conventions(owner, agent):
    source = agents.create(owner.actor, name="conventions")
    build.memory(
        owner.actor, source, "tabs", description="Indent with tabs", body="Tabs, everywhere."
    )
    also_reads.choose(owner.actor, agent, source_ids=[source.pk])
    return source


def test_it_loads_and_is_searched_but_not_written(agent, bot, conventions, tools):
    call = tools(bot)
    assert "tabs (r1)" in build.loaded(bot, agent).partition(f"## Memory of {conventions}")[2]
    assert f"· scope {conventions}" in call("agent_recall", query="indent")
    for scope in ("", "conventions", str(conventions)):
        assert call("agent_recall", name="tabs", scope=scope).endswith("Tabs, everywhere.")
    with build.refused(Refusal, "may only read"):
        call("agent_remember", action="append", name="tabs", body="Spaces")
    with build.refused(Invalid, "not a valid scope"):
        call("agent_forget", name="tabs", reason="No", scope=str(conventions))


def test_it_goes_as_far_as_the_runner_may_on_each_call(owner, teammate, agent, conventions, tools):
    build.share(agent, teammate, memory="view")
    session = build.session(teammate, agent)

    def is_shown(actor=session):
        return "Indent with tabs" in build.loaded(actor, agent) + tools(actor)("agent_recall")

    build.share(conventions, teammate)
    assert not is_shown()
    grants.change(
        owner.actor,
        conventions,
        username=teammate.username,
        prompt_access="view",
        memory_access="view",
    )
    assert is_shown()
    assert not is_shown(replace(session, only_agent_ids=frozenset([agent.pk])))
    assert is_shown(replace(session, only_agent_ids=frozenset([agent.pk, conventions.pk])))
    agents.delete(owner.actor, conventions)
    assert not is_shown()
    with pytest.raises(NotFound, match=r"one of: agent, personal\.$"):
        tools(session)("agent_recall", scope="conventions")


def test_it_does_not_pass_on_what_the_other_agent_reads(owner, agent, conventions):
    third = agents.create(owner.actor, name="third")
    also_reads.choose(owner.actor, third, source_ids=[agent.pk])
    assert "tabs" not in build.loaded(build.caller(owner), third)


def test_only_four_others_that_the_owner_may_read_can_be_chosen(owner, stranger, agent, mine):
    others = [agents.create(owner.actor, name=f"other-{number}").pk for number in range(5)]
    unshared = agents.create(stranger.actor, name="theirs")
    for wrong in (others, [agent.pk], [mine.pk], [unshared.pk]):
        with build.refused(Invalid):
            also_reads.choose(owner.actor, agent, source_ids=wrong)
    also_reads.choose(owner.actor, agent, source_ids=[others[3], *others[:4]])
    assert also_reads.chosen_ids(owner.actor, agent) == [others[3], *others[:3]]


def test_settings_keep_one_that_the_owner_can_no_longer_read_without_naming_it(
    owner, teammate, agent, web
):
    theirs = agents.create(teammate.actor, name="theirs")
    build.share(theirs, owner, memory="view")
    web.post(agent_url("agent-also-reads", agent), {"sources": ["", theirs.pk]})
    grants.revoke(teammate.actor, theirs, username=owner.username)
    page = web.get(agent_url("agent-settings", agent)).text
    assert ("An agent that you cannot read" in page, "theirs" in page) == (True, False)
    assert (
        web.post(agent_url("agent-also-reads", agent), {"sources": [theirs.pk]}).status_code == 302
    )
    assert also_reads.chosen_ids(owner.actor, agent) == [theirs.pk]


@pytest.mark.parametrize("budget", [limits.BUDGET_MIN, 9_000, limits.BUDGET_DEFAULT])
def test_together_they_take_at_most_a_quarter(owner, agent, mine, budget):
    sources = [
        agents.create(owner.actor, name=str(number) * limits.NAME_CHARS) for number in range(4)
    ]
    also_reads.choose(owner.actor, agent, source_ids=[source.pk for source in sources])
    pinning.set_pinned(owner.actor, mine, names=["kotlin"], pinned=True)
    for each in (agent, mine, *sources):
        build.fill(each, 700 if each == agent else 150)
    gathered = load.gather(owner.actor, agent, budget=budget, task="filler")
    assert budget // 6 < len(gathered.other_memory) <= budget // 4
    assert len(gathered.within_budget) <= budget
    assert "> Explain coroutines." in gathered.other_memory
    assert gathered.other_memory.count("more not shown") == (
        1 if budget == limits.BUDGET_MIN else 5
    )
    short = short_load.fit(
        build.caller(owner), agent, max_chars=4_000, budget=budget, briefs=()
    ).text("s-1")
    assert (len(short) <= 4_000, "New to Kotlin" in short) == (True, True)


def test_what_one_leaves_goes_to_the_next_and_then_to_the_agent(owner, agent, mine, conventions):
    build.fill(agent, 700)
    few = load.gather(owner.actor, agent)
    assert len(few.index) > limits.BUDGET_DEFAULT * 0.8
    build.fill(conventions, 300)
    many = load.gather(owner.actor, agent)
    assert many.sections[1].size > limits.BUDGET_DEFAULT // 5
    assert len(many.index) < limits.BUDGET_DEFAULT * 0.75


def test_a_pin_is_judged_by_the_room_that_is_left(owner, agent, mine, conventions):
    long = build.memory(owner.actor, agent, "long", body="x" * 27_000)
    assert load.fits_pinned(owner.actor, agent, long)
    build.fill(conventions, 300)
    assert not load.fits_pinned(owner.actor, agent, long)
    assert not load.fits_pinned(
        owner.actor, mine, build.memory(owner.actor, mine, "long", body="x" * 9_000)
    )


def test_with_nothing_to_add_the_load_is_the_same(owner, agent, mine):
    build.fill(agent, 700)
    before = load.gather(
        replace(owner.actor, only_agent_ids=frozenset([agent.pk])), agent
    ).within_budget
    mine.memories.all().delete()
    also_reads.choose(owner.actor, agent, source_ids=[agents.create(owner.actor, name="empty").pk])
    assert load.gather(owner.actor, agent).within_budget == before
