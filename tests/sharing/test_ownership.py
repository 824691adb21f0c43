import pytest

from onmyradar.accounts import invitations, users
from onmyradar.agents import access, agents
from onmyradar.agents.models import Agent
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound
from onmyradar.mcp import registry
from onmyradar.memories import reading, trash, writing
from onmyradar.radars import radars
from onmyradar.review import redaction
from onmyradar.sharing import grants, ownership, teams
from onmyradar.squads import companies, layers
from tests.support import build
from tests.support.build import refused


def transfer(agent, username="teammate"):
    return ownership.transfer_agent(agent.owner.actor, agent, username=username)


def index_of(person, address):
    load = registry.call(build.caller(person), "load_agent", {"agent": address})
    return [line for line in load.splitlines() if line.startswith("- [")]


def test_a_transfer_keeps_the_address_the_sessions_and_the_order_of_the_load(
    owner, teammate, stranger, agent, bot
):
    build.share(agent, teammate, "view", "edit")
    build.share(agent, stranger, "view", "view")
    for actor, name in (
        (owner.actor, "by-owner"),
        (teammate.actor, "by-teammate"),
        (bot, "by-agent"),
    ):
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
    assert "- deploy (r1)" in registry.call(
        build.caller(teammate), "load_agent", {"agent": "backend"}
    )


def test_a_transfer_takes_over_no_name_that_the_new_owner_loads_by(teammate, stranger, agent):
    build.share(agent, teammate)
    pushed = transfer(agents.create(stranger.actor, name="backend"))
    assert str(pushed) == "teammate/backend-stranger"
    assert agents.get(teammate.actor, "backend") == agent
    assert agents.get(stranger.actor, "backend") == pushed


def test_an_agent_in_a_squad_goes_only_to_a_member(owner, teammate, agent):
    company = companies.create(owner.actor, name="acme")
    companies.seat(
        owner.actor,
        agent,
        companies.create_squad(owner.actor, company.pk, name="core"),
        role="lead",
    )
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
    """Shares `backend` whole with one and in part with another, `prompted` in part, and `private`
    not at all.
    """
    build.share(agent, teammate, "view", "view")
    build.share(agent, stranger, "edit", "none")
    build.share(agents.create(owner.actor, name="prompted"), teammate)
    agents.create(owner.actor, name="private")
    companies.add_member(
        owner.actor, companies.create(owner.actor, name="acme").pk, username="stranger"
    )
    radars.add_member(owner.actor, radars.create(owner.actor, name="Team").pk, username="teammate")
    radars.create(owner.actor, name="Alone")
    return owner


def test_holdings_are_what_others_use_and_heirs_read_all_of_it(admin, leaver):
    found = {
        holding.owned.name: list(map(str, holding.heirs))
        for holding in ownership.holdings(admin.actor, leaver)
    }
    assert found == {
        "backend": ["teammate"],
        "prompted": ["teammate"],
        "acme": ["stranger"],
        "Team": ["teammate"],
    }


@pytest.mark.parametrize(
    ("name", "heir"),
    [("backend", "admin"), ("backend", "stranger"), ("prompted", "stranger"), ("private", "admin")],
)
def test_a_hand_over_opens_nothing_that_was_closed(admin, leaver, name, heir):
    key = f"agent-{Agent.objects.get(name=name).pk}"
    with refused(Invalid):
        ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs={key: heir})


def test_a_leavers_things_are_handed_over_later_and_can_be_shared_again(
    admin, leaver, teammate, agent
):
    ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs={})
    heirs = {
        each.key: each.heirs[0].username
        for each in ownership.holdings(admin.actor, leaver)
        if each.heirs
    }
    handed = ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs=heirs)
    assert [str(owned.owner) for owned in handed] == [
        "teammate",
        "teammate",
        "stranger",
        "teammate",
    ]
    assert not access.agents_for(admin.actor)
    teams.share(
        teammate.actor, agent, audience="everyone", prompt_access="view", memory_access="view"
    )
    assert list(access.agents_for(admin.actor)) == [agent]


def test_a_leavers_invitation_cannot_be_accepted_even_after_a_hand_over(
    admin, owner, teammate, stranger, agent
):
    build.share(agent, teammate, "view", "view")
    invited = grants.invite(
        owner.actor, agent, username="stranger", prompt_access="view", memory_access="view"
    )
    for heirs in ({}, {f"agent-{agent.pk}": "teammate"}):
        ownership.deactivate_and_hand_over(admin.actor, username="owner", heirs=heirs)
        assert not grants.invitations(stranger.actor)
        with refused(NotFound, "withdrawn"):
            grants.accept(stranger.actor, invited.pk, follow=True)


def test_an_agent_that_a_company_has_goes_only_to_a_member(owner, teammate, agent):
    companies.create(owner.actor, name="acme")
    teams.share(
        owner.actor, agent, audience="company:acme", prompt_access="view", memory_access="view"
    )
    with refused(Invalid, "shared with acme, which teammate is not in"):
        transfer(agent)


def test_a_prompt_only_agent_is_handed_on_without_its_memory(
    client, admin, owner, teammate, stranger, agent, bot
):
    build.brief(bot, agent)
    build.memory(bot, agent, "zebra-live", body="Zebrafish")
    build.memory(build.session(owner, agent), agent, "zebra-gone", body="Zebrafish")
    trash.delete(owner.actor, agent, names=["zebra-gone"])
    layers.save(owner.actor, agent, "state", body="Zebrafish", base=0)
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="none")
    open_session = build.session(stranger, agent).session_id
    build.loaded(build.caller(owner), agent)  # The worker now holds the memory in its cache.

    ownership.deactivate_and_hand_over(
        admin.actor, username="owner", heirs={f"agent-{agent.pk}": "teammate"}
    )

    load = registry.call(build.caller(teammate), "load_agent", {"agent": "owner/backend"})
    assert "You work on the API." in load
    assert "- deploy (r1)" in load
    assert "zebra" not in load.lower()
    call = {"session": open_session, "name": "deploy"}
    assert "Body of deploy" in registry.call(build.caller(stranger), "get_agent_brief", call)
    build.sign_in(client, teammate)
    home = "/agents/teammate/backend/"
    pages = [
        "memory/",
        "memory/_deleted/",
        "review/?all",
        f"review/sessions/{bot.session_id}/",
        "state/",
    ]
    for address in ["/review/", "/search/?q=zebr", "/inbox/", *(home + page for page in pages)]:
        response = client.get(address)
        assert response.status_code == 200, address
        assert "zebra" not in response.text.lower(), address
    assert "so it stays with owner" in client.get("/inbox/").text

    users.set_active(admin.actor, username="owner", active=True)
    keeper = agents.get(owner.actor, "backend-memory")
    assert reading.get(owner.actor, keeper, "zebra-live").at(1).body == "Zebrafish"
    assert trash.recently_deleted(owner.actor, keeper).get().name == "zebra-gone"
    call = {"session": build.session(owner, keeper).session_id, "query": "zebrafish"}
    assert "zebra-live" in registry.call(build.caller(owner), "agent_recall", call)


def test_a_new_owner_is_told_in_their_inbox(client, owner, teammate, agent):
    transfer(agent)
    ownership.transfer_company(
        owner.actor, companies.create(owner.actor, name="acme").pk, username="teammate"
    )
    ownership.transfer_radar(
        owner.actor, radars.create(owner.actor, name="Team").pk, username="teammate"
    )
    build.sign_in(client, teammate)
    inbox = client.get("/inbox/")
    for owned in ("agent teammate/backend", "company acme", "radar Team"):
        assert f"owner made you the owner of the {owned}." in inbox.text
    assert inbox.context["inbox_count"]() == 3
    assert "Nothing waiting" in client.post("/inbox/", follow=True).text


def test_what_was_redacted_stays_out_of_both_parts_of_an_agent_that_is_handed_on(
    admin, owner, teammate, agent
):
    memory = build.memory(owner.actor, agent, body="The pin is 47114711.")
    redaction.redact(owner.actor, agent, string="47114711", keys=[f"memory{memory.pk}"])
    build.share(agent, teammate)
    ownership.deactivate_and_hand_over(
        admin.actor, username="owner", heirs={f"agent-{agent.pk}": "teammate"}
    )
    users.set_active(admin.actor, username="owner", active=True)
    for address in ("teammate/backend", "owner/backend-memory"):
        with refused(Invalid, "redacted"):
            build.memory(owner.actor, agents.get(owner.actor, address), "again", body="47114711")
