import pytest

from onmyradar.mcp import registry
from onmyradar.squads import companies
from tests.support import build


@pytest.fixture
def call(owner, agent, bot):
    build.memory(owner.actor, agent, "small-commits", body="Commit each working step.")
    return lambda tool, **given: registry.call(
        build.caller(owner), tool, {"session": bot.session_id} | given
    )


@pytest.fixture
def seated(owner, agent):
    squad = companies.create_squad(
        owner.actor, companies.create(owner.actor, name="acme").pk, name="core"
    )
    companies.seat(owner.actor, agent, squad, role="lead")
