import re

import pytest
from click.testing import CliRunner
from django.contrib.auth.hashers import check_password

from onmyradar.accounts import users
from onmyradar.agents import access, agents, personal
from onmyradar.briefs import brief_reading
from onmyradar.cli.accounts import demo
from onmyradar.context import load
from onmyradar.core.actors import Writer
from onmyradar.core.refusals import Invalid
from onmyradar.demo import build as demo_build
from onmyradar.memories import reading, trash
from onmyradar.memories.models import MemoryType
from onmyradar.review import changes, health, usage
from tests.support.build import refused


@pytest.mark.django_db(transaction=True)
def test_the_demo():
    output = CliRunner().invoke(demo, catch_exceptions=False).output
    passwords = dict(re.findall(r"^  (\w+) +(\S+)$", output, re.MULTILINE))
    owner, teammate = map(users.get_active, ("demo", "teammate"))
    assert all(
        check_password(passwords[user.username], user.password) for user in (owner, teammate)
    )
    assert (owner.is_admin, teammate.is_admin) == (True, False)

    agent = agents.get(owner.actor, "demo/backend")
    memories = reading.live(owner.actor, agent)
    assert {memory.type for memory in memories} == set(MemoryType)
    assert {memory.writer for memory in memories} == set(Writer)
    assert memories.filter(pinned=True).exists()
    assert 35 <= memories.count() + trash.recently_deleted(owner.actor, agent).count() <= 45

    rights, deploy = (
        access.require(teammate.actor, agent),
        brief_reading.get(teammate.actor, agent, "deploy"),
    )
    assert (rights.reads_memory, rights.grant.follows_updates) == (False, False)
    assert (deploy.brief.revision, deploy.latest) == (3, 5)
    assert "### goals (r1)" in load.gather(owner.actor, agent).layers
    shared = owner.agents.get(name="conventions")
    waiting = {agent.pk: 5, personal.holder(owner.actor).pk: 2, shared.pk: 3}
    assert changes.counts(owner.actor) == waiting
    assert "new-to-kotlin" in load.gather(owner.actor, agent).other_memory
    unshown = [kind for kind, found in health.findings(owner.actor, agent).items() if not found]
    assert unshown == [health.Kind.MISSING_FILE, health.Kind.FROM_BRANCH]
    used = usage.of_agent(owner.actor, agent)
    assert used.from_others > 0
    assert all(used.by_moment.values())
    assert sum(week.people == 2 for week in used.weeks) >= 4
    assert (used.lessons.approved, used.lessons.rejected) == (1, 1)
    with refused(Invalid, "already has users"):
        demo_build.create()
