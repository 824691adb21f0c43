import re
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from onmyradar.accounts import invitations
from onmyradar.accounts.models import User
from onmyradar.agents import access, agents, prompts
from onmyradar.agents.models import Grant
from onmyradar.cli.commands import onmyradar
from onmyradar.core.refusals import Forbidden, Invalid, NotFound, Refusal
from onmyradar.mcp import registry
from onmyradar.sharing import grants, teams, updates
from onmyradar.squads import companies
from tests.support import build
from tests.support.build import refused
from tests.support.forms import form_on

TAB = "/agents/owner/backend/sharing/"
READER = {"prompt_access": "view", "memory_access": "view"}


@pytest.fixture
def company(owner, teammate):
    created = companies.create(owner.actor, name="acme")
    companies.add_member(owner.actor, created.pk, username="teammate")
    return created


def share(agent, audience="everyone", prompt="view", memory="view"):
    return teams.share(
        agent.owner.actor, agent, audience=audience, prompt_access=prompt, memory_access=memory
    )


def command(*arguments):
    onmyradar.main(["agent", *arguments, "--user", "owner"], standalone_mode=False)


def levels_of(person, agent):
    rights = access.require(person.actor, agent)
    return rights.prompt_access, rights.memory_access


def test_everyone_covers_someone_who_joins_later(agent):
    share(agent)
    newcomer = build.user("newcomer")
    assert list(access.listed(newcomer.actor)) == [agent]
    assert not grants.invitations(newcomer.actor)


@pytest.mark.parametrize("ending", ["leave", "unshare", "delete the company"])
def test_the_end_of_a_team_share_stops_the_next_call_of_an_open_session(
    owner, teammate, agent, company, ending
):
    share(agent, "company:acme")
    build.memory(owner.actor, agent)
    call = {"session": build.session(teammate, agent).session_id, "name": "note"}
    updates.set_following(teammate.actor, agent, follow=False)  # Their choices are no share.
    assert "Body of note" in registry.call(build.caller(teammate), "agent_recall", call)
    if ending == "leave":
        companies.remove_member(teammate.actor, company.pk, username="teammate")
    elif ending == "unshare":
        teams.unshare(owner.actor, agent, audience="company:acme")
    else:
        companies.delete(owner.actor, company, typed_name="acme")
    with refused(Refusal, "not shared with you"):
        registry.call(build.caller(teammate), "agent_recall", call)
    assert not access.agents_for(teammate.actor)


def test_the_widest_of_each_level_holds_and_the_tab_says_why(
    web, teammate, stranger, agent, company
):
    share(agent, "everyone", "view", "none")
    share(agent, "company:acme", "view", "edit")
    build.share(agent, teammate, "edit", "none")
    assert levels_of(teammate, agent) == ("edit", "edit")
    assert levels_of(stranger, agent) == ("view", "none")
    assert (
        "in person, through everyone, through acme"
        in web.get("/agents/owner/backend/sharing/").text
    )


def test_an_unanswered_invitation_adds_nothing_to_a_team_share(owner, teammate, agent):
    share(agent)
    grants.invite(
        owner.actor, agent, username="teammate", prompt_access="edit", memory_access="edit"
    )
    assert levels_of(teammate, agent) == ("view", "view")


def test_a_member_follows_updates_until_they_switch_that_off(owner, teammate, agent):
    share(agent)
    prompts.save(owner.actor, agent, body="Second", base=1)
    updates.set_following(teammate.actor, agent, follow=False)
    prompts.save(owner.actor, agent, body="Third", base=2)
    assert prompts.get(teammate.actor, agent).body == "Second"
    assert [newer.latest.revision for newer in updates.available(teammate.actor, agent)] == [3]
    assert not grants.of_agent(owner.actor, agent)
    assert not grants.invitations(teammate.actor)

    invited = grants.invite(
        owner.actor, agent, username="teammate", prompt_access="edit", memory_access="edit"
    )
    grants.decline(teammate.actor, invited.pk)
    assert prompts.get(teammate.actor, agent).body == "Second"
    build.share(agent, teammate, "edit", "edit")
    assert prompts.get(teammate.actor, agent).body == "Third"  # What the invitation showed.
    grants.revoke(owner.actor, agent, username="teammate")
    assert levels_of(teammate, agent) == ("view", "view")


def test_a_hidden_agent_leaves_the_lists_and_still_loads(client, teammate, agent):
    share(agent)
    with refused(Invalid, "You can hide it"):
        grants.leave(teammate.actor, agent)
    grants.set_hidden(teammate.actor, agent, hidden=True)
    caller = build.caller(teammate)
    assert "backend" not in registry.call(caller, "list_agents", {})
    assert "You work on the API." in registry.call(caller, "load_agent", {"agent": "backend"})
    build.sign_in(client, teammate)
    page = client.get("/agents/").text
    assert "1 hidden agent" in page
    assert "Shared with you" not in page


def test_a_share_with_everyone_takes_over_nobodys_bare_name(teammate, stranger, agent):
    build.share(agent, teammate)
    share(agents.create(stranger.actor, name="backend"))
    assert agents.get(teammate.actor, "backend") == agent


def test_only_a_company_that_the_owner_is_in_can_be_named(stranger, company):
    theirs = agents.create(stranger.actor, name="theirs")
    with refused(NotFound, "in no company"):
        share(theirs, "company:owner/acme")


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_companys_share_ends_with_the_owners_membership(owner, teammate, company, is_deleted):
    theirs = agents.create(teammate.actor, name="theirs")
    share(theirs, "company:acme")
    if is_deleted:
        agents.delete(teammate.actor, theirs)
    companies.remove_member(owner.actor, company.pk, username="teammate")
    if is_deleted:
        agents.restore(teammate.actor, agent_id=theirs.pk)
    assert not access.agents_for(owner.actor)


@pytest.mark.parametrize("is_invited", [False, True])
@pytest.mark.parametrize("ending", ["leave", "unshare", "delete the company"])
def test_a_share_that_is_made_again_follows_updates(
    owner, teammate, agent, company, ending, is_invited
):
    share(agent, "company:acme")
    updates.set_following(teammate.actor, agent, follow=False)
    if is_invited:
        grants.invite(
            owner.actor, agent, username="teammate", prompt_access="edit", memory_access="edit"
        )
    if ending == "leave":
        companies.remove_member(teammate.actor, company.pk, username="teammate")
    elif ending == "unshare":
        teams.unshare(owner.actor, agent, audience="company:acme")
    else:
        companies.delete(owner.actor, company, typed_name="acme")
    prompts.save(owner.actor, agent, body="Second", base=1)
    share(agent)
    assert prompts.get(teammate.actor, agent).body == "Second"
    assert len(grants.invitations(teammate.actor)) == is_invited


def test_someone_who_keeps_the_agent_stays_frozen_and_the_owner_sees_it(
    web, owner, teammate, agent, company
):
    share(agent, "company:acme")
    share(agent)
    updates.set_following(teammate.actor, agent, follow=False)
    teams.unshare(owner.actor, agent, audience="company:acme")
    assert "through everyone · updates by hand" in web.get(TAB).text


@pytest.mark.parametrize("meanwhile", ["revoked", "narrowed", "made"])
def test_an_old_tab_changes_no_teams_share(web, owner, agent, meanwhile):
    if meanwhile != "made":
        share(agent)
    form = form_on(web.get(TAB), "/teams/") | {"audience": "everyone", **READER}
    if meanwhile == "revoked":
        teams.unshare(owner.actor, agent, audience="everyone")
    else:
        share(agent, memory="none")
    assert "Nothing was changed" in web.post(f"{TAB}teams/", form, follow=True).text
    assert not agent.team_shares.filter(memory_access="view")
    assert (
        web.post(
            f"{TAB}teams/", form_on(web.get(TAB), "/teams/") | {"audience": "everyone", **READER}
        ).url
        == TAB
    )


def test_an_old_tab_does_not_widen_a_persons_share(web, owner, teammate, agent):
    build.share(agent, teammate, "view", "view")
    form = form_on(web.get(TAB), "/people/teammate/") | READER
    grants.change(
        owner.actor, agent, username="teammate", prompt_access="view", memory_access="none"
    )
    assert (
        "has been set to Prompt only" in web.post(f"{TAB}people/teammate/", form, follow=True).text
    )
    assert levels_of(teammate, agent) == ("view", "none")


def test_the_command_starts_from_the_levels_that_the_form_does(web, owner, teammate, agent):
    offered = re.findall(r'value="(\w+)" selected>Memory', web.get(TAB).text)
    command("share", "backend", "--with", "everyone")
    command("share", "backend", "--with", "teammate")
    assert (
        [agent.team_shares.get().memory_access, agent.grants.get().memory_access]
        == offered
        == ["view", "none"]
    )


def test_the_upgrade_ends_what_outlived_a_membership(owner, teammate, stranger, agent, company):
    theirs = agents.create(teammate.actor, name="theirs")
    for shared, user in ((agent, teammate), (theirs, owner)):
        build.brief(shared.owner.actor, shared)
        share(shared, "company:acme")
        updates.set_following(user.actor, shared, follow=False)
    share(agents.create(stranger.actor, name="open"))
    company.members.remove(teammate)  # This is all that release 0.2 did.
    import_module("onmyradar.squads.migrations.0003_end_lapsed_shares").end_lapsed(
        apps, connection.schema_editor()
    )
    assert [each.name for each in access.agents_for(owner.actor)] == ["backend", "open"]
    assert agent.team_shares.get().company == company
    assert not Grant.objects.exists()


def test_several_are_invited_at_once_or_nobody_is(owner, teammate, stranger, agent):
    levels = {"prompt_access": "view", "memory_access": "view"}
    with refused(Invalid, "nobody"):
        grants.invite_several(owner.actor, agent, usernames="teammate, nobody", **levels)
    invited = grants.invite_several(
        owner.actor, agent, usernames="teammate, @stranger @Teammate", **levels
    )
    assert [grant.user for grant in invited] == [teammate, stranger]


def test_a_link_for_two_puts_both_in_the_company_and_then_ends(admin):
    company = companies.create(admin.actor, name="acme")
    secret = invitations.issue(admin.actor, uses=2, company=company)
    with refused(Invalid, "taken"):
        invitations.accept(secret, username="admin", password=build.PASSWORD)
    joined = {
        invitations.accept(secret, username=name, password=build.PASSWORD)
        for name in ("one", "two")
    }
    assert set(company.members.all()) == {admin, *joined}
    with refused(NotFound):
        invitations.accept(secret, username="three", password=build.PASSWORD)
    assert not User.objects.filter(username="three")


def test_a_link_gives_no_more_than_its_issuer_could(admin, owner, company):
    companies.add_member(owner.actor, company.pk, username="admin")
    with refused(Forbidden, "Only owner"):
        invitations.issue(admin.actor, company=company)
    with refused(Invalid, "for one person"):
        invitations.issue(admin.actor, uses=2, makes_admin=True)
    with refused(Invalid, "1 to 100"):
        invitations.issue(admin.actor, uses=0)


@pytest.mark.parametrize("audience", ["everyone", "company:acme", "teammate"])
def test_the_command_changes_only_the_levels_that_it_is_given(teammate, agent, company, audience):
    command("share", "backend", "--with", audience, "--memory", "view")
    for invited in grants.invitations(teammate.actor):
        grants.accept(teammate.actor, invited.pk, follow=True)
    command("share", "backend", "--with", audience, "--prompt", "edit")
    assert levels_of(teammate, agent) == ("edit", "view")
    command("unshare", "backend", "--with", audience)
    assert not access.agents_for(teammate.actor)


def test_signed_in_with_a_token_the_command_says_where_to_share(agent, monkeypatch):
    monkeypatch.setenv("ONMYRADAR_URL", "http://127.0.0.1:8000")
    monkeypatch.setenv("ONMYRADAR_TOKEN", "omr_x")
    with refused(Forbidden, "Sharing tab"):
        command("share", "backend", "--with", "everyone")
