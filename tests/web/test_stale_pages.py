"""What a person confirms is what they saw."""

import pytest

from onmyradar.agents import prompts
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.memories import reading, trash, writing
from onmyradar.review import changes
from onmyradar.sharing import grants
from tests.support import build
from tests.support.forms import form_on, opened

AGENT = "/agents/owner/backend/"


@pytest.mark.parametrize("change", ["prompt", "brief", "access"])
def test_accept_shows_a_newer_offer_instead_of_running_it(client, owner, teammate, agent, change):
    levels = {"username": "teammate", "prompt_access": "view", "memory_access": "none"}
    address = f"/inbox/invitations/{grants.invite(owner.actor, agent, **levels).pk}/"
    build.sign_in(client, teammate)
    form = opened(client, address)
    if change == "prompt":
        prompts.save(owner.actor, agent, body="Unseen", base=1)
    elif change == "brief":
        build.brief(owner.actor, agent, body="Unseen")
    else:
        grants.change(owner.actor, agent, **levels | {"memory_access": "edit"})
    page = client.post(address, form)
    assert "has changed the offer" in page.text
    assert ("Unseen" in page.text) == (change != "access")
    assert grants.invitations(teammate.actor).exists()
    assert client.post(address, form_on(page, address)).status_code == 302


@pytest.fixture
def replace_brief(owner, agent):
    build.brief(owner.actor, agent)

    def replace():
        brief_writing.rename(owner.actor, agent, name="deploy", new_name="release")
        build.brief(owner.actor, agent, body="Unrelated")

    return replace


def test_an_editor_saves_the_brief_that_it_opened(web, agent, replace_brief):
    form = opened(web, f"{AGENT}briefs/deploy/edit/")
    replace_brief()
    assert (
        web.post(f"{AGENT}briefs/deploy/edit/", form | {"body": "Mine"}).url
        == f"{AGENT}briefs/release/"
    )
    assert dict(agent.briefs.values_list("name", "body")) == {
        "release": "Mine",
        "deploy": "Unrelated",
    }


@pytest.mark.parametrize("action", ["delete", "rename"])
def test_a_dialog_leaves_a_brief_that_took_the_name(web, agent, replace_brief, action):
    form = opened(web, f"{AGENT}briefs/deploy/{action}/")
    replace_brief()
    page = web.post(
        f"{AGENT}briefs/deploy/{action}/", form | {"typed_name": "deploy", "name": "other"}
    )
    assert "no longer the brief that the page showed" in page.text
    assert agent.briefs.get(name="deploy").body == "Unrelated"


def test_keep_mine_asks_again_if_the_memory_was_made_anew_behind_the_dialog(web, owner, agent, bot):
    def make_anew():
        trash.delete(bot, agent, names=["note"], reason="Wrong")
        build.memory(bot, agent)

    build.memory(bot, agent)
    address = f"{AGENT}memory/note/edit/"
    form = opened(web, address)
    make_anew()
    form = form_on(web.post(address, form | {"body": "Mine"}), address)
    make_anew()
    assert web.post(address, form | {"overwrite": 1}).status_code == 409


@pytest.mark.parametrize("document", ["prompt", "briefs/deploy"])
@pytest.mark.parametrize(("choice", "runs"), [("overwrite", "Mine"), ("take", "The owner's")])
def test_an_overtaken_editor_of_a_frozen_share_can_update(
    client, owner, teammate, agent, document, choice, runs
):
    build.brief(owner.actor, agent)
    build.share(agent, teammate, prompt="edit")
    build.sign_in(client, teammate)
    address = f"{AGENT}{document}/edit/"
    form = opened(client, address)
    prompts.save(owner.actor, agent, body="The owner's", base=1)
    brief_writing.revise(owner.actor, agent, name="deploy", base=1, body="The owner's")
    page = client.post(address, form | {"body": "Mine"})
    assert (page.status_code, "Update and keep mine" in page.text) == (409, True)
    assert client.post(address, form_on(page, address) | {choice: 2}).status_code == 302
    running = [
        prompts.get(teammate.actor, agent).body,
        brief_reading.get(teammate.actor, agent, "deploy").brief.body,
    ]
    assert running == (
        [runs, "Body of deploy."] if document == "prompt" else ["You work on the API.", runs]
    )


def test_a_taken_name_on_revert_or_undo_leads_to_the_choice(web, owner, agent, bot):
    forgotten, deleted, free = (build.memory(owner.actor, agent, name) for name in "abc")
    trash.delete(bot, agent, names=["a"], reason="Old")
    trash.delete(owner.actor, agent, names=["b", "c"])
    for name in "ab":
        build.memory(owner.actor, agent, name)
    change = changes.visible(owner.actor, agent).get()
    for address, form in (
        ("review/revert/", {"changes": change.pk}),
        ("memory/_undo/", {"ids": f"{deleted.pk} {free.pk}"}),
    ):
        assert "Restore under this name" in web.post(AGENT + address, form, follow=True).text
    assert reading.get(owner.actor, agent, "c").pk == free.pk
    result = web.post(f"{AGENT}review/sessions/{bot.session_id}/undo/")
    assert f'/{forgotten.pk}/" hx-boost="false">Restore…' in result.text


def test_an_undo_s_result_can_be_reloaded(web, owner, agent, bot):
    build.memory(owner.actor, agent)
    writing.append(bot, agent, name="note", body="More")
    address = f"{AGENT}review/sessions/{bot.session_id}/undo/"
    for page in (web.post(address), web.get(address)):
        assert "The session is undone" in page.text
        assert "Back to the text of r1." in page.text
        assert "Left as it is" not in page.text
