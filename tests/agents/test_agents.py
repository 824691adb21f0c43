from datetime import timedelta

import pytest
from django.utils import timezone

from onmyradar.agents import agents, prompts, sessions
from onmyradar.agents.models import Agent
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound, Stale
from tests.support import build
from tests.support.build import refused


def test_names_are_unique_per_owner(owner, teammate, agent):
    with refused(NameTaken):
        agents.create(owner.actor, name="backend")
    assert str(agents.create(teammate.actor, name="backend")) == "teammate/backend"


@pytest.mark.parametrize(
    ("field", "limit"), [("name", 64), ("description", 200), ("prompt", 64_000)]
)
def test_limits(owner, field, limit):
    with refused(Invalid, f"limit is {limit:,}"):
        agents.create(owner.actor, **{"name": "a", field: "x" * (limit + 1)})
    assert agents.create(owner.actor, **{"name": "a", field: "x" * limit}).pk


def test_a_bare_name_prefers_ones_own_agent(owner, teammate, agent):
    build.grant(agent, teammate)
    assert agents.get(teammate.actor, "backend") == agent
    own = agents.create(teammate.actor, name="backend")
    assert agents.get(teammate.actor, "backend") == own


def test_an_old_name_is_refused_with_the_new_one_but_only_to_those_with_access(
    owner, stranger, agent
):
    agents.rename_and_describe(owner.actor, agent, name="api", description="")
    with refused(NotFound, "is now owner/api"):
        agents.get(owner.actor, "owner/backend")
    with refused(NotFound) as caught:
        agents.get(stranger.actor, "owner/backend")
    assert "api" not in str(caught.value)


def test_an_old_name_does_not_lead_to_someone_elses_agent(owner, teammate, agent):
    build.share(agents.create(teammate.actor, name="backend"), owner)
    agents.rename_and_describe(owner.actor, agent, name="api", description="")
    with refused(NotFound, "is now owner/api"):
        agents.get(owner.actor, "backend")
    assert agents.get(owner.actor, "teammate/backend").owner == teammate


def test_a_deleted_agent_ends_its_sessions_and_can_be_restored(owner, agent, bot):
    agents.delete(owner.actor, agent)
    with refused(NotFound):
        sessions.resume(build.caller(owner), bot.session_id)
    agents.create(owner.actor, name="backend")
    with refused(NameTaken):
        agents.restore(owner.actor, agent_id=agent.pk)
    restored = agents.restore(owner.actor, agent_id=agent.pk, name="backend-old")
    assert prompts.get(owner.actor, restored).body == "You work on the API."


def test_the_purge_erases_an_agent_after_30_days_with_all_its_text(owner, agent, bot):
    build.memory(bot, agent, body="A telling phrase")
    Agent.objects.update(deleted_at=timezone.now() - timedelta(days=30, minutes=-1))
    assert agents.purge() == 0
    Agent.objects.update(deleted_at=timezone.now() - timedelta(days=30))
    with refused(NotFound):
        agents.restore(owner.actor, agent_id=agent.pk)
    assert agents.purge() == 1
    assert [label for label, rows in build.every_row().items() if rows] == ["accounts.User"]


def test_prompt_revisions(owner, agent):
    assert prompts.save(owner.actor, agent, body="Second", base=1).revision == 2
    assert prompts.save(owner.actor, agent, body="Second", base=2).revision == 2
    with refused(Stale):
        prompts.save(owner.actor, agent, body="Third", base=1)
    restored = prompts.restore_revision(owner.actor, agent, number=1, base=2)
    assert (restored.revision, restored.body, restored.at(2).body) == (
        3,
        "You work on the API.",
        "Second",
    )


def test_a_locked_prompt_is_the_owners_alone(owner, teammate, agent, bot):
    build.grant(agent, teammate, prompt="edit")
    prompts.save(teammate.actor, agent, body="Theirs", base=1)
    prompts.set_locked(owner.actor, agent, locked=True)
    with refused(Forbidden, "locked"):
        prompts.save(teammate.actor, agent, body="Again", base=2)
    with refused(Forbidden, "Only a person"):
        prompts.save(bot, agent, body="Again", base=2)
    assert prompts.save(owner.actor, agent, body="Mine", base=2).revision == 3


def test_a_session_belongs_to_one_user_and_one_agent(owner, teammate, agent, bot):
    build.grant(agent, teammate, memory="edit")
    with refused(NotFound):
        sessions.resume(build.caller(teammate), bot.session_id)
    other = agents.create(owner.actor, name="other")
    with refused(Forbidden, "another agent"):
        build.memory(bot, other)
