from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from onmyradar.agents.models import LoadSession
from onmyradar.context import load
from onmyradar.core.refusals import Invalid
from onmyradar.memories import pinning, writing
from tests.support import build
from tests.support.build import refused


def test_the_parts_come_in_order(owner, agent, bot):
    build.memory(bot, agent, "small-commits", type="feedback", description="Commit each step")
    build.memory(owner.actor, agent, "pinned", body="In full")
    pinning.set_pinned(owner.actor, agent, names=["pinned"], pinned=True)
    text = build.loaded(build.caller(owner), agent)
    parts = [
        f"session: {LoadSession.objects.latest('opened_at').pk}\n",
        "You work on the API.",
        "## Memory rules",
        "> In full",
        "- [feedback] small-commits (r1) — Commit each step · agent · now",
    ]
    assert sorted(parts, key=text.index) == parts
    assert text.startswith(parts[0])


def test_the_budget_range(owner, agent):
    for budget in (2_000, 96_000):
        assert load.gather(owner.actor, agent, budget=budget).budget == budget
    for budget in (1_999, 96_001, 0):
        with refused(Invalid, "2,000 to 96,000"):
            build.loaded(build.caller(owner), agent, budget=budget)


def test_a_pinned_memory_that_does_not_fit_gets_a_marked_line(owner, agent):
    long = build.memory(owner.actor, agent, "long", body="word " * 7_000)
    short = build.memory(owner.actor, agent, "short")
    assert [load.fits_pinned(owner.actor, agent, memory) for memory in (long, short)] == [
        False,
        True,
    ]
    pinning.set_pinned(owner.actor, agent, names=["long", "short"], pinned=True)
    gathered = load.gather(owner.actor, agent)
    assert (
        "long (r1) — About long · owner · now · pinned, too long to load in full" in gathered.index
    )
    assert "Body of short." in gathered.pinned
    assert "word word" in load.gather(owner.actor, agent, budget=96_000).pinned


def test_a_memory_stays_in_the_owners_group_when_an_agent_edits_it(owner, agent, bot):
    build.memory(owner.actor, agent, "owners", type="reference")
    writing.append(bot, agent, name="owners", body="More")
    build.memory(bot, agent, "agents", type="feedback")
    listed = load.gather(owner.actor, agent).fit.listed
    assert [(entry.name, entry.writer) for entry in listed] == [
        ("owners", "agent"),
        ("agents", "agent"),
    ]


def test_without_memory_access_a_load_holds_none(owner, teammate, agent):
    build.grant(agent, teammate)
    build.memory(owner.actor, agent, "private")
    text = build.loaded(build.caller(teammate), agent)
    assert "You work on the API." in text
    assert "private" not in text
    assert "## Memory index" not in text


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(0, 12), st.sampled_from(["feedback", "user"]), st.integers(1, 200)),
        max_size=30,
    )
)
def test_whatever_an_agent_does_to_its_own_memories_the_owners_stay_listed(
    owner, agent, bot, writes
):
    def listed():
        return [entry.name for entry in load.gather(owner.actor, agent, budget=2_000).fit.listed]

    with transaction.atomic():
        for number in range(7):
            build.memory(
                owner.actor, agent, f"owners-{number}", type="reference", description="d" * 190
            )
        before, made = listed(), set()
        for number, type, length in writes:
            content = {
                "name": f"agents-{number}",
                "type": type,
                "description": "d" * length,
                "body": "",
            }
            writing.update(bot, agent, base=None, **content) if number in made else writing.create(
                bot, agent, **content
            )
            made.add(number)
        assert before
        assert listed()[: len(before)] == before
        transaction.set_rollback(True)
