import re
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from onmyradar.context.fitting import fit
from onmyradar.context.layer_fitting import LayerText
from tests.context.test_budget import NOW, budgets, memories, names_in

NAMES = ["strategy", "goals", "active-work", "state", "feedback", "briefing"]


@st.composite
def cascades(draw):
    sizes = st.lists(st.sampled_from([1, 40, 400, 3_000, 12_000]), max_size=5)
    paragraphs = {
        name: [f"{name} {n} {'x' * size}." for n, size in enumerate(draw(sizes))] for name in NAMES
    }
    return [
        LayerText(name, 12, NOW, "\n\n".join(texts)) for name, texts in paragraphs.items() if texts
    ]


def text_of(drawn, layers, budget, now=NOW):
    fitted = fit(*drawn, budget, layers)
    return fitted.pinned_text(now) + fitted.layers.text(now) + fitted.index_text(now)


def paragraphs_in(text):
    return re.findall(r"^(?:  > )?([\w-]+ \d x+\.)$", text, re.MULTILINE)


@given(memories(), cascades(), budgets, st.integers(0, 1_000))
def test_the_budget_holds_and_whole_paragraphs_load_in_order(drawn, layers, budget, days_later):
    text = text_of(drawn, layers, budget, NOW + timedelta(days=days_later))
    shown = paragraphs_in(text)
    assert len(text) <= budget
    assert shown == paragraphs_in("\n".join(layer.body for layer in layers))[: len(shown)]


@given(memories(), cascades(), budgets)
def test_the_load_names_all_that_it_left_out(drawn, layers, budget):
    text = text_of(drawn, layers, budget)
    shown, expected = set(paragraphs_in(text)), {"Cut short": [], "Dropped": []}
    for layer in layers:
        own = set(paragraphs_in(layer.body))
        if not own <= shown:
            expected["Cut short" if own & shown else "Dropped"].append(layer.name)
    named = {
        label: names.split(", ")
        for label, names in re.findall(r"(Cut short|Dropped): (.*?)\. ", text)
    }
    assert named == {label: names for label, names in expected.items() if names}
    assert ("squad_read" in text) == bool(named)


@given(memories(pinned=[0]), cascades(), budgets, budgets)
def test_a_smaller_budget_never_loads_more_of_the_layers(drawn, layers, one, other):
    smaller, larger = (
        paragraphs_in(text_of(drawn, layers, budget)) for budget in sorted((one, other))
    )
    assert smaller == larger[: len(smaller)]


@given(memories(pinned=[0]), cascades(), budgets)
def test_layers_cannot_starve_the_index(drawn, layers, budget):
    fitted = fit(*drawn, budget, layers)
    assert not fitted.left_out or len(fitted.index_text(NOW)) > budget // 4 * 0.9 - 330


@given(memories(from_owner=[1]), memories("a", pinned=[0], from_owner=[0]), cascades(), budgets)
def test_agents_memories_displace_none_of_the_owners_in_a_squad_either(
    owners, agents, layers, budget
):
    alone = names_in(text_of(owners, layers, budget))
    assert (
        names_in(text_of((owners[0] + agents[0], owners[1]), layers, budget))[: len(alone)] == alone
    )
