import pytest

from onmyradar.accounts import tokens
from onmyradar.agents import prompts
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.context import load
from onmyradar.core.refusals import Forbidden, Invalid, NotFound
from onmyradar.sharing import grants, updates
from tests.support import build, mcp
from tests.support.build import refused


@pytest.fixture
def frozen(owner, teammate, agent):
    """The teammate edits `deploy` and `testing`, frozen at r1. Then the owner moves on."""
    build.brief(owner.actor, agent)
    build.brief(owner.actor, agent, "testing")
    build.share(agent, teammate, prompt="edit", memory="view")
    prompts.save(owner.actor, agent, body="Later prompt", base=1)
    brief_writing.revise(
        owner.actor,
        agent,
        name="deploy",
        base=1,
        body="Later body",
        description="Later description",
    )
    build.brief(owner.actor, agent, "later-brief")


@pytest.fixture
def runs(teammate, agent):
    def runs():
        briefs = {
            seen.brief.name: seen.brief.revision
            for seen in brief_reading.visible(teammate.actor, agent)
        }
        return {"prompt": prompts.get(teammate.actor, agent).revision} | briefs

    return runs


def shown(person, agent):
    return {item.key: item.latest.revision for item in updates.available(person.actor, agent)}


def test_a_share_runs_what_it_accepted_but_memory_is_live(frozen, owner, teammate, agent, runs):
    build.memory(owner.actor, agent, "live-memory")
    text = load.gather(teammate.actor, agent, briefs=["deploy"]).text("")
    assert runs() == {"prompt": 1, "deploy": 1, "testing": 1}
    assert "live-memory" in text
    assert "Later " not in text
    assert "later-brief" not in text


def test_a_rename_shows_the_new_name_with_the_old_text_and_a_delete_is_immediate(
    frozen, owner, teammate, agent
):
    brief_writing.rename(owner.actor, agent, name="deploy", new_name="release")
    brief_writing.delete(owner.actor, agent, name="testing", typed_name="testing")
    [seen] = brief_reading.visible(teammate.actor, agent)
    assert (seen.brief.name, seen.brief.body, seen.latest) == ("release", "Body of deploy.", 2)


def test_update_moves_to_exactly_what_was_shown_and_never_back(
    frozen, owner, teammate, agent, runs
):
    reviewed = shown(teammate, agent)
    prompts.save(owner.actor, agent, body="Unseen", base=2)
    for name, base in [("deploy", 2), ("testing", 1)]:
        brief_writing.revise(owner.actor, agent, name=name, base=base, body="Unseen")
    build.brief(owner.actor, agent, "unseen")
    updates.update(teammate.actor, agent, shown=reviewed)
    assert runs() == {"prompt": 2, "deploy": 2, "testing": 1, "later-brief": 1}
    updates.update(teammate.actor, agent, shown=shown(teammate, agent))
    updates.update(teammate.actor, agent, shown=reviewed)
    assert shown(teammate, agent) == {}


def test_update_refuses_a_revision_that_does_not_exist_yet(frozen, teammate, agent):
    with refused(NotFound):
        updates.update(teammate.actor, agent, shown={"prompt": 3})


def test_following_can_be_switched_and_off_freezes_what_is_current(
    frozen, owner, teammate, agent, runs
):
    updates.set_following(teammate.actor, agent, follow=False)
    assert runs()["deploy"] == 1
    updates.set_following(teammate.actor, agent, follow=True)
    brief_writing.revise(owner.actor, agent, name="deploy", base=2, body="Third")
    assert runs()["deploy"] == 3
    updates.set_following(teammate.actor, agent, follow=False)
    brief_writing.revise(owner.actor, agent, name="deploy", base=3, body="Fourth")
    assert runs() == {"prompt": 2, "deploy": 3, "testing": 1, "later-brief": 1}


def test_an_editor_who_is_behind_updates_first_and_then_runs_their_own_saves(
    frozen, teammate, agent, runs
):
    with refused(Forbidden, "r2 is newer"):
        brief_writing.revise(teammate.actor, agent, name="deploy", base=2, body="Mine")
    with refused(Forbidden, "r2 is newer"):
        prompts.save(teammate.actor, agent, body="Mine", base=2)
    updates.update(teammate.actor, agent, shown=shown(teammate, agent))
    brief_writing.revise(build.session(teammate, agent), agent, name="deploy", base=2, body="Mine")
    prompts.save(teammate.actor, agent, body="Mine", base=2)
    build.brief(teammate.actor, agent, "mine")
    assert runs() == {"prompt": 3, "deploy": 3, "testing": 1, "later-brief": 1, "mine": 1}


@pytest.mark.parametrize(
    ("username", "prompt", "cause"),
    [
        ("owner", "view", "You own"),
        ("nobody", "view", "no active user"),
        ("Teammate", "view", "already"),
        ("stranger", "none", "view or edit"),
    ],
)
def test_bad_invitations(frozen, owner, stranger, agent, username, prompt, cause):
    with refused(Invalid, cause):
        grants.invite(
            owner.actor, agent, username=username, prompt_access=prompt, memory_access="none"
        )


def test_declining_and_leaving_end_the_share(frozen, owner, teammate, stranger, agent):
    invited = grants.invite(
        owner.actor, agent, username="stranger", prompt_access="view", memory_access="none"
    )
    grants.decline(stranger.actor, invited.pk)
    grants.leave(teammate.actor, agent)
    assert not grants.of_agent(owner.actor, agent)


def test_a_change_or_revocation_reaches_an_open_session_on_its_next_call(
    server, owner, teammate, agent
):
    build.memory(owner.actor, agent)
    build.brief(owner.actor, agent)
    build.share(agent, teammate, memory="edit")
    append = {"action": "append", "name": "note", "body": "More"}
    with mcp.connect(server, tokens.create(teammate.actor)) as client:
        client.load(agent)
        client.call("agent_remember", **append)
        grants.change(
            owner.actor, agent, username="teammate", prompt_access="view", memory_access="view"
        )
        assert (
            "not change it"
            in client.attempt("agent_remember", **append | {"body": "Yet more"}).text
        )
        assert "· collaborator ·" in client.call("agent_recall", name="note")
        grants.revoke(owner.actor, agent, username="teammate")
        assert client.attempt("agent_recall", name="note").is_error
        assert client.attempt("get_agent_brief", name="deploy").is_error
