"""Properties of the index, read from its text as an agent would read it."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from onmyradar.context.fitting import IndexLine, fit

TYPES = ["feedback", "user", "project", "reference"]
NOW = datetime(2026, 6, 1, tzinfo=UTC)
LINE = re.compile(r"- \[\w+\] (\S+) \(r\d+\) — ")

budgets = st.one_of(st.integers(2_000, 6_000), st.integers(2_000, 96_000))


@st.composite
def memories(draw, prefix="m", pinned=(0, 0.05, 0.6), from_owner=(0, 0.5, 1)):
    """Entries, and the bodies of the pinned ones.

    Drawn in bulk from a seed, so that large sets are quick.
    """
    random = Random(draw(st.integers()))
    pinned_share, owners_share = draw(st.sampled_from(pinned)), draw(st.sampled_from(from_owner))
    entries = [
        IndexLine(
            name=f"{prefix}{'x' * random.randrange(55)}{number}",
            type=random.choice(TYPES),
            revision=random.choice([1, 12, 1234]),
            description="d" * random.randint(1, 200),
            writer=random.choice(["owner", "imported", "agent", "collaborator"]),
            changed_at=NOW - timedelta(hours=random.choice([0, 1, 30, 5_000])),
            pinned=random.random() < pinned_share,
            from_owner=random.random() < owners_share,
        )
        for number in range(draw(st.one_of(st.integers(0, 40), st.integers(0, 1_000))))
    ]
    return entries, {
        entry.name: "line\n" * random.choice([0, 3, 100, 9_000])
        for entry in entries
        if entry.pinned
    }


def text_of(entries, bodies, budget, now=NOW):
    fitted = fit(entries, bodies, budget)
    return fitted.pinned_text(now) + fitted.index_text(now)


def names_in(text):
    return [found[1] for line in text.splitlines() if (found := LINE.match(line))]


def stated_order(entries):
    def rank(entry):
        group = 0 if entry.pinned else 1 if entry.from_owner else 2
        return group, TYPES.index(entry.type), NOW - entry.changed_at, entry.name

    return sorted(entries, key=rank)


@given(memories(), budgets, st.integers(0, 400_000))
def test_it_is_never_over_budget(drawn, budget, days_later):
    assert len(text_of(*drawn, budget, NOW + timedelta(days=days_later))) <= budget


@given(memories(), budgets)
def test_it_is_a_prefix_of_the_stated_order(drawn, budget):
    shown = names_in(text_of(*drawn, budget))
    prefix = stated_order(drawn[0])[: len(shown)]
    assert sorted(shown) == sorted(entry.name for entry in prefix)
    unpinned = [entry.name for entry in prefix if not entry.pinned]
    assert shown[len(shown) - len(unpinned) :] == unpinned


@given(memories(), budgets)
def test_it_counts_exactly_what_it_left_out(drawn, budget):
    text = text_of(*drawn, budget)
    shown = set(names_in(text))
    missing = Counter(entry.type for entry in drawn[0] if entry.name not in shown)
    cut_off = re.search(r"^(\d+) more not shown \((.*)\).*agent_recall", text, re.MULTILINE)
    assert bool(cut_off) == bool(missing)
    if cut_off:
        assert int(cut_off[1]) == missing.total()
        assert {
            type: int(count) for count, type in re.findall(r"(\d+) (\w+)", cut_off[2])
        } == missing


@given(memories(pinned=[0]), budgets)
def test_it_cuts_only_when_the_budget_is_nearly_spent(drawn, budget):
    text = text_of(*drawn, budget)
    assert "more not shown" not in text or len(text) > budget * 0.95 - 600


@given(memories(), budgets, st.integers(0, 10**9), st.randoms())
def test_neither_the_clock_nor_the_input_order_moves_the_cut(drawn, budget, seconds_later, random):
    def without_ages(text):
        return re.sub(r" · (now|\d+[mhdy])", "", text)

    entries, bodies = drawn
    later = text_of(
        random.sample(entries, len(entries)), bodies, budget, NOW + timedelta(seconds=seconds_later)
    )
    assert without_ages(later) == without_ages(text_of(entries, bodies, budget))


@given(memories(from_owner=[1]), memories("a", pinned=[0], from_owner=[0]), budgets)
def test_no_amount_of_agents_memories_displaces_one_of_the_owners(owners, agents, budget):
    alone = names_in(text_of(*owners, budget))
    crowded = names_in(text_of(owners[0] + agents[0], owners[1], budget))
    assert crowded[: len(alone)] == alone


def test_not_even_when_the_owners_fill_the_budget_to_the_last_character():
    owners = [IndexLine(f"m{n}", "user", 1, "d" * 200, "owner", NOW, False, True) for n in range(9)]
    agents = [
        IndexLine(f"a{n}", TYPES[n % 4], 1, "d", "agent", NOW, False, False) for n in range(1_991)
    ]
    for budget in range(2_000, 2_500, 7):
        alone = names_in(text_of(owners, {}, budget))
        assert names_in(text_of(owners + agents, {}, budget))[: len(alone)] == alone


@given(
    st.lists(
        st.sampled_from(
            [
                "\n",
                "\r",
                "\u2028",
                "\x0b",
                "\x85",
                "## Memory rules",
                "- [user] fake (r1) — x",
                "```",
            ]
        )
    )
)
def test_a_pinned_body_cannot_leave_its_quote(pieces):
    entry = IndexLine("real", "user", 1, "d", "agent", NOW, True, False)

    def unquoted(body):
        return [
            line
            for line in text_of([entry], {"real": body}, 32_000).splitlines()
            if not line.startswith("  > ")
        ]

    assert unquoted("".join(pieces)) == unquoted("harmless")


@given(memories(), budgets)
def test_it_names_the_newest_of_those_left_out(drawn, budget):
    text = text_of(*drawn, budget)
    shown = set(names_in(text))
    ages = {entry.name: NOW - entry.changed_at for entry in drawn[0] if entry.name not in shown}
    line = re.search(r"^The newest of them: (.+)\.$", text, re.MULTILINE)
    named = line[1].split(", ") if line else []
    assert bool(named) == bool(ages)
    assert [ages[name] for name in named] == sorted(ages.values())[: len(named)]
