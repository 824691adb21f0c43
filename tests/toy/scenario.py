"""A kind that the product has never heard of. test_toy_kind.py runs this with the app installed."""

import pytest

from onmyradar.context import lookup
from onmyradar.core import kinds
from onmyradar.core.refusals import HoldsCredential
from onmyradar.review import changes
from onmyradar.search.models import Entry
from tests.support import build
from tests.support.credentials import TOKEN
from tests.support.forms import form_on
from tests.toy.models import Recipe

AGENT = "/agents/owner/backend/"
KIND = kinds.named("recipe")


@pytest.fixture
def recipe(owner, agent, bot):
    first = KIND.create(
        owner.actor, agent, "soup", {"yields": "Four bowls", "body": "Simmer the lentils."}
    )
    return KIND.save(bot, first, {"body": "Boil the walnuts."}, base=1)


def found(person, query):
    return lookup.everywhere(person.actor, query, limit=5)


def test_history(web, recipe):
    address = KIND.address(recipe)
    page = web.get(address)
    assert "<del>lentils</del><ins>walnuts</ins>" in page.text
    web.post(address, form_on(page, "/") | {"revision": 1, "base": 2})
    assert Recipe.objects.values_list("revision", "body").get() == (3, "Simmer the lentils.")


def test_search(web, owner, teammate, agent, recipe):
    build.grant(agent, teammate, memory="none")
    assert (found(owner, "walnut"), found(owner, "lentil"), found(teammate, "walnut")) == (
        [recipe],
        [],
        [],
    )
    assert KIND.address(recipe) in web.get("/search/", {"q": "walnut"}).text
    recipe.delete()
    assert not Entry.objects.exists()


def test_review_and_undo(web, owner, agent, bot, recipe):
    assert changes.counts(owner.actor) == {agent.pk: 1}
    assert "<ins>walnuts</ins>" in web.get(f"{AGENT}review/").text
    assert (
        "Back to the text of r1." in web.post(f"{AGENT}review/sessions/{bot.session_id}/undo/").text
    )
    assert Recipe.objects.values_list("body", "writer").get() == ("Simmer the lentils.", "owner")


def test_guard_and_redact(web, owner, bot, recipe):
    with pytest.raises(HoldsCredential):
        KIND.save(bot, recipe, {"body": TOKEN}, base=2)
    address = f"{AGENT}review/redact/"
    for secret in ("walnuts", "Four bowls"):
        web.post(address, form_on(web.post(address, {"string": secret}), address) | {"erase": 1})
        assert secret not in str([*Recipe.objects.values(), *Recipe.history.values()])
    assert found(owner, "walnut") == []
