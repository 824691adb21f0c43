import pytest

from onmyradar.accounts import invitations
from onmyradar.agents import access, agents
from onmyradar.agents.models import Agent
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound
from onmyradar.mcp import registry
from onmyradar.memories import writing
from onmyradar.radars import radars
from onmyradar.sharing import ownership, teams
from onmyradar.squads import companies
from tests.support import build
from tests.support.build import refused


def transfer(agent, username="teammate"):
    return ownership.transfer_agent(agent.owner.actor, agent, username=username)


def index_of(person, address):
    load = registry.call(build.caller(person), "load_agent", {"agent": address})
    return [line for line in load.splitlines() if line.startswith("- [")]


def test_a_transfer_keeps_the_address_the_sessions_and_the_order_of_the_load(owner, teammate, stranger, agent, bot):
    build.share(agent, teammate, "view", "edit")
    build.share(agent, stranger, "view", "view")
    for actor, name in ((owner.actor, "by-owner"), (teammate.actor, "by-teammate"), (bot, "by-agent")):
        build.memory(actor, agent, name)
    before = index_of(owner, "owner/backend")
    assert len(before) == 3

    assert str(transfer(agent)) == "teammate/backend"
    for person in (owner, teammate, stranger):
        for address in ("owner/backend", "teammate/backend", "backend"):
            assert index_of(person, address) == before
    writing.append(bot, agent, name="by-agent", body="Still works")
    with refused(Forbidden, "Only the owner"):
        agents.delete(owner.actor, agent)


def test_the_old_address_leads_on_only_for_those_with_access(web, owner, teammate, stranger, agent):
    build.memory(owner.actor, agent)
    transfer(agent)
    moved = web.get("/agents/owner/backend/memory/note/history/?from=0")
    assert moved.url == "/agents/teammate/backend/memory/note/history/?from=0"
    assert "former owner · owner" in web.get(moved.url).text
    with refused(NotFound) as refusal:
        agents.get(stranger.actor, "owner/backend")
    assert "teammate" not in str(refusal.value)
    with refused(NameTaken, "still leads"):
        agents.create(owner.actor, name="backend")


def test_every_former_address_works_after_renames_and_a_transfer_back(owner, teammate, agent):
    agent = transfer(agents.rename_and_describe(owner.actor, agent, name="api", description=""))
    with pytest.raises(agents.Renamed, match="teammate/api"):
        agents.get(owner.actor, "owner/backend")
    assert str(transfer(agent, "owner")) == "owner/api"
    assert agents.get(teammate.actor, "teammate/api") == agent


def test_the_new_owner_runs_the_newest_revisions(owner, teammate, agent):
    build.share(agent, teammate, follow=False)
    build.brief(owner.actor, agent)
    transfer(agent)
    assert "- deploy (r1)" in registry.call(build.caller(teammate), "load_agent", {"agent": "backend"})


def test_a_transfer_takes_over_no_name_that_the_new_owner_loads_by(teammate, stranger, agent):
    build.share(agent, teammate)
    pushed = transfer(agents.create(stranger.actor, name="backend"))
    assert str(pushed) == "teammate/backend-stranger"
    assert agents.get(teammate.actor, "backend") == agent
    assert agents.get(stranger.actor, "backend") == pushed


def test_an_agent_in_a_squad_goes_only_to_a_member(owner, teammate, agent):
    company = companies.create(owner.actor, name="acme")
    companies.seat(owner.actor, agent, companies.create_squad(owner.actor, company.pk, name="core"), role="lead")
    with refused(Invalid, "Add them to the company first"):
        transfer(agent)


def test_a_company_keeps_its_address_and_its_former_owner_adds_nobody(admin, teammate):
    company = companies.create(admin.actor, name="acme")
    secret = invitations.issue(admin.actor, company=company)
    ownership.transfer_company(admin.actor, company.pk, username="teammate")
    assert companies.named(teammate.actor, "admin/acme").owner == teammate
    invitations.accept(secret, username="late", password=build.PASSWORD)
    assert set(company.members.all()) == {admin, teammate}


@pytest.fixture
def leaver(owner, teammate, stranger, agent):
    """Shares `backend` whole with one and in part with another, `prompted` in part, and `private` not at all."""
    build.share(agent, teammate, "view", "view")
    build.share(agent, stranger, "edit", "none")
    build.share(agents.create(owner.actor, name="prompted"), teammate)
    agents.create(owner.actor, name="private")
    companies.add_member(owner.actor, companies.create(owner.actor, name="acme").pk, username="stranger")
    radars.add_member(owner.actor, radars.create(owner.actor, name="Team").pk, username="teammate")
    radars.create(owner.actor, name="Alone")
    return owner


def test_holdings_are_what_others_use_and_heirs_read_all_of_it(admin, leaver):
    found = {holding.owned.name: list(map(str, holding.heirs)) for holding in ownership.holdings(admin.actor, leaver)}
    assert found == {"backend": ["teammate"], "prompted": [], "acme": ["stranger"], "Team": ["teammate"]}


@pytest.mark.parametrize(
    ("name", "heir"), [("backend", "admin"), ("backend", "stranger"), ("prompted", "teammate"), ("private", "admin")]
)
def test_a_hand_over_opens_nothing_that_was_closed(admin, leaver, name, heir):
    key = f"agent-{Agent.objects.get(name=name).pk}"
    with refused(Invalid):
        ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs={key: heir})


def test_a_leavers_things_are_handed_over_later_and_can_be_shared_again(admin, leaver, teammate, agent):
    ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs={})
    heirs = {each.key: each.heirs[0].username for each in ownership.holdings(admin.actor, leaver) if each.heirs}
    handed = ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs=heirs)
    assert [str(owned.owner) for owned in handed] == ["teammate", "stranger", "teammate"]
    assert not access.agents_for(admin.actor)
    teams.share(teammate.actor, agent, audience="everyone", prompt_access="view", memory_access="view")
    assert list(access.agents_for(admin.actor)) == [agent]
