"""Proposals that meet a stale page, a frozen share, a new owner or another memory of their name."""

from onmyradar.agents import agents, proposals
from onmyradar.agents.models import Proposal
from onmyradar.briefs import brief_writing
from onmyradar.core import limits
from onmyradar.memories import pinning, trash
from onmyradar.review import approval, changes
from onmyradar.sharing import ownership
from tests.review.test_proposals import Model, approve, body_of, shown
from tests.support import build

REVIEW = "/agents/owner/backend/review/"


def editing_model(owner, person, agent, memory="edit", follow=False):
    build.share(agent, person, prompt="edit", memory=memory, follow=follow)
    proposals.set_review_first(owner.actor, agent, is_on=True)
    return Model(person)


def test_without_javascript_a_second_press_changes_nothing(owner, teammate, agent, web):
    editing_model(owner, teammate, agent).create("new")
    seen = shown(owner, "new")
    url = f"{REVIEW}proposals/{seen.proposal_id}/"
    sent = {"shown": "-".join(map(str, seen))}
    assert "Reject</button>" in web.get(f"{url}?reject").text
    assert "Approved the" in web.post(url, sent | {"action": "approve"}, follow=True).text
    for again in ({"action": "approve"}, {"action": "reject"}, {"body": "Mine."}):
        assert "approved already" in web.post(url, sent | again).text
    assert "Approved 0" in web.post(f"{REVIEW}approve/", sent, follow=True).text
    assert agent.memories.get().revision == 1


def test_text_typed_over_a_proposal_that_was_decided_meanwhile_is_shown(
    owner, teammate, agent, web
):
    editing_model(owner, teammate, agent).create("new")
    seen = shown(owner, "new")
    approve(owner, agent, "new")
    sent = {"shown": "-".join(map(str, seen)), "body": "An hour of typing."}
    assert "An hour of typing." in web.post(f"{REVIEW}proposals/{seen.proposal_id}/", sent).text


def test_a_frozen_proposer_keeps_their_text_once_it_is_approved(owner, teammate, agent):
    build.brief(owner.actor, agent, body="Old.")
    model = editing_model(owner, teammate, agent)
    model("save_agent_brief", name="deploy", old="Old.", new="Changed.")
    model("save_agent_brief", name="runbook", description="Steps", body="Added.")
    approve(owner, agent, "deploy")
    approve(owner, agent, "runbook")
    assert "Changed." in model("get_agent_brief", name="deploy")
    assert "Added." in model("get_agent_brief", name="runbook")


def test_a_frozen_proposer_is_not_moved_to_text_that_they_have_not_seen(owner, teammate, agent):
    build.brief(owner.actor, agent, body="Old.")
    model = editing_model(owner, teammate, agent)
    model("save_agent_brief", name="deploy", old="Old.", new="Changed.")
    approval.approve(owner.actor, agent, shown(owner, "deploy"), edited={"body": "Unseen."})
    assert "Unseen." not in model("get_agent_brief", name="deploy")


def test_what_cannot_be_approved_holds_up_no_other(owner, teammate, stranger, agent, monkeypatch):
    build.brief(owner.actor, agent, body="One.\n\nTwo.")
    build.memory(owner.actor, agent, "rule", body="Old.")
    build.share(agent, stranger, prompt="edit", memory="edit")
    changes.let_editors_settle(owner.actor, agent, allowed=True)
    model = editing_model(owner, teammate, agent, follow=True)
    model("save_agent_brief", name="deploy", old="One.", new="First.")
    model.create("new")
    model.edit("rule", "Old.", "New.")
    brief_writing.edit(owner.actor, agent, name="deploy", old="Two.", new="Second.")
    monkeypatch.setattr(limits, "MEMORIES_PER_AGENT", 1)
    every = [shown(stranger, name) for name in ("deploy", "new", "rule")]
    count, refusals = approval.approve_all(stranger.actor, agent, every)
    assert (count, len(refusals), body_of(agent, "rule")) == (1, 2, "New.")


def test_forgetting_spares_a_newer_memory_of_the_same_name(owner, teammate, agent):
    build.memory(owner.actor, agent, "rule", body="Old.")
    model = editing_model(owner, teammate, agent)
    model("agent_forget", name="rule", reason="Outdated")
    trash.delete(owner.actor, agent, names=["rule"])
    build.memory(owner.actor, agent, "rule", body="Unrelated.")
    approve(owner, agent, "rule")
    assert body_of(agent, "rule") == "Unrelated."


def test_a_pinned_memory_stays_readable_while_its_replacement_waits(owner, teammate, agent):
    build.memory(owner.actor, agent, "rule", body="Kept.")
    model = editing_model(owner, teammate, agent)
    model.create("other", replaces="rule")
    pinning.set_pinned(owner.actor, agent, names=["rule"], pinned=True)
    assert all("Kept." in seen for seen in (model.load(), model.read("rule")))


def test_a_new_owner_approves_what_waited(owner, teammate, stranger, agent):
    editing_model(owner, teammate, agent).create("new")
    agent = ownership.transfer_agent(owner.actor, agent, username="stranger")
    assert not approval.waiting_for(owner.actor).exists()
    assert approve(stranger, agent, "new").words.user_id == teammate.pk


def test_a_hand_over_parts_proposals_as_it_parts_memory_and_briefs(
    admin, owner, teammate, stranger, agent
):
    build.brief(owner.actor, agent, body="Old.")
    build.share(agent, stranger)
    model = editing_model(owner, teammate, agent, memory="none", follow=True)
    model("save_agent_brief", name="deploy", old="Old.", new="Changed.")
    Model(owner).create("private")
    heirs = {f"agent-{agent.pk}": "stranger"}
    ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs=heirs)
    agent.refresh_from_db()
    assert [each.name for each in approval.waiting_for(stranger.actor)] == ["deploy"]
    assert Proposal.history.filter(agent=agent).count() == 1
    assert "Changed." in model("get_agent_brief", name="deploy")
    assert approve(stranger, agent, "deploy").body == "Changed."
    keeper = agents.get(owner.actor, "backend-memory")
    assert (keeper.has_had_proposals, keeper.proposals.get().name) == (True, "private")
