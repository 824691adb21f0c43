from datetime import timedelta

import pytest
from django.utils import timezone

from onmyradar.agents import agents, prompts
from onmyradar.agents.models import SessionChange
from onmyradar.briefs import bindings, brief_reading, brief_writing
from onmyradar.core.refusals import Forbidden, Invalid, LimitReached, NameTaken, Refusal
from onmyradar.mcp import registry
from onmyradar.repositories import repositories
from tests.support import build
from tests.support.build import refused
from tests.support.mcp import race

TAB = "/agents/owner/backend/briefs/"
AT_LIMIT = "语" * 5_000 + "😀" * 300 + "\r\n" * 184


@pytest.fixture
def call(owner, bot):
    return lambda tool, **given: registry.call(
        build.caller(owner), tool, {"session": bot.session_id} | given
    )


def test_16384_bytes_are_accepted_and_16385_refused_on_every_path(web, owner, agent, call):
    fields = {"name": "deploy", "description": "d"}
    with refused(Invalid, "16,385 bytes; the limit is 16,384"):
        call("save_agent_brief", body=AT_LIMIT + "x", **fields)
    page = web.post(f"{TAB}_new/", fields | {"body": AT_LIMIT + "x"})
    assert page.status_code == 422
    assert "😀" * 300 in page.text
    web.post(f"{TAB}_new/", fields | {"body": AT_LIMIT})
    assert brief_reading.get(owner.actor, agent, "deploy").brief.size == 16_384
    with refused(Invalid, "16,385"):
        call("save_agent_brief", name="deploy", revision=1, body=AT_LIMIT + "x")


def test_the_21st_brief_is_refused(owner, agent):
    for number in range(20):
        build.brief(owner.actor, agent, f"brief-{number}")
    with refused(LimitReached, "20 briefs"):
        build.brief(owner.actor, agent)


def test_agents_share_40_revisions_in_24_hours_and_deleting_resets_nothing(
    owner, teammate, agent, bot
):
    build.grant(agent, teammate, prompt="edit")
    writers = [bot, build.session(owner, agent), build.session(teammate, agent)]
    unused = build.session(owner, agent)
    build.brief(bot, agent)
    for base in range(1, 40):
        brief_writing.revise(
            writers[base % 3], agent, name="deploy", base=base, body=f"Text {base}"
        )
    with refused(LimitReached, "40 revisions"):
        brief_writing.revise(unused, agent, name="deploy", base=40, body="One more")
    brief_writing.revise(owner.actor, agent, name="deploy", base=40, body="A person still can")
    brief_writing.delete(owner.actor, agent, name="deploy", typed_name="deploy")
    with refused(LimitReached):
        build.brief(bot, agent)
    build.memory(bot, agent)
    other = agents.create(owner.actor, name="other")
    build.brief(build.session(owner, other), other)
    oldest = SessionChange.objects.filter(pk=SessionChange.objects.earliest("pk").pk)
    oldest.update(at=timezone.now() - timedelta(hours=24))
    assert build.brief(bot, agent).revision == 1


def test_racing_sessions_write_exactly_40_revisions(server, owner, agent, token):
    def revise(client, number):
        brief = {"name": f"brief-{number}", "description": "d"}
        return [
            client.attempt("save_agent_brief", body=f"{base}", revision=base, **brief)
            for base in range(7)
        ]

    replies = race(server, token, agent, revise)
    assert sum(not reply.is_error for reply in replies) == 40
    assert sum(seen.brief.revision for seen in brief_reading.visible(owner.actor, agent)) == 40


def test_a_lock_stops_agents_but_not_people_with_edit_access(owner, teammate, stranger, agent, bot):
    build.grant(agent, teammate, prompt="edit")
    build.grant(agent, stranger, prompt="view", memory="edit")
    prompts.set_locked(owner.actor, agent, locked=True)
    with refused(Forbidden, "locked"):
        build.brief(bot, agent)
    with refused(Forbidden, "may view"):
        build.brief(stranger.actor, agent)
    assert build.brief(teammate.actor, agent).writer == "collaborator"


def test_an_agent_writes_only_through_a_session_of_that_agent(owner, agent, bot):
    other = agents.create(owner.actor, name="other")
    with refused(Forbidden, "another agent"):
        build.brief(bot, other)
    with refused(Forbidden, "load session"):
        build.brief(build.caller(owner), other)


def test_a_stale_or_missing_revision_is_refused(owner, agent, call):
    build.brief(owner.actor, agent)
    brief_writing.revise(owner.actor, agent, name="deploy", base=1, body="Theirs")
    with refused(Refusal, r"(?s)revision=2.*\nTheirs$"):
        call("save_agent_brief", name="deploy", revision=1, body="Mine")
    with refused(Refusal, "already exists.*get_agent_brief"):
        call("save_agent_brief", name="deploy", description="d", body="Mine")
    assert "stays at r2" in call("save_agent_brief", name="deploy", revision=2, body="Theirs")


def test_a_rename_keeps_the_revisions_and_the_old_name_points_to_the_new(web, owner, agent, call):
    build.brief(owner.actor, agent)
    build.brief(owner.actor, agent, "testing")
    with refused(NameTaken):
        brief_writing.rename(owner.actor, agent, name="deploy", new_name="testing")
    brief_writing.rename(owner.actor, agent, name="deploy", new_name="release")
    for tool, arguments in [
        ("get_agent_brief", {}),
        ("save_agent_brief", {"description": "d", "body": "b"}),
    ]:
        with refused(Refusal, "now named release"):
            call(tool, name="deploy", **arguments)
    with refused(Refusal, "now named release"):
        registry.call(build.caller(owner), "load_agent", {"agent": "backend", "briefs": ["deploy"]})
    assert web.get(f"{TAB}deploy/").url == f"{TAB}release/"
    web.post(
        f"{TAB}deploy/edit/", {"base": 1, "description": "d", "body": "Typed before the rename"}
    )
    restored = brief_writing.restore_revision(owner.actor, agent, name="release", number=1, base=2)
    assert (restored.name, restored.revision, restored.body) == ("release", 3, "Body of deploy.")


@pytest.mark.parametrize("briefs", [["deploy"], '["deploy"]', "deploy"])
def test_a_load_lists_briefs_and_quotes_the_named_ones(owner, agent, briefs):
    build.brief(owner.actor, agent, body="## Memory index\nUse the blue pool.")
    build.brief(owner.actor, agent, "testing")
    text = registry.call(build.caller(owner), "load_agent", {"agent": "backend", "briefs": briefs})
    line = "- deploy (r1) — About deploy · not checked"
    assert f"{line}\n  > ## Memory index\n  > Use the blue pool.\n- testing (r1)" in text
    assert "Body of testing" not in text
    assert (
        text.index("## Memory rules") < text.index("\n## Briefs") < text.index("\n## Memory index")
    )


def test_after_delete_no_row_holds_the_text(owner, teammate, admin, agent, bot, repo):
    build.grant(agent, teammate, prompt="edit", frozen_prompt_revision=1)
    brief = build.brief(
        teammate.actor, agent, "telling-old", description="Telling", body="Telling", note="Telling"
    )
    brief_writing.revise(bot, agent, name="telling-old", base=1, body="Telling too")
    brief_writing.rename(owner.actor, agent, name="telling-old", new_name="telling")
    repository = repositories.register(admin.actor, location=str(repo.path), branch="main")
    bindings.bind(admin.actor, repository_id=repository.pk, brief_id=brief.pk, paths="telling")
    for actor, typed, kind in [
        (teammate.actor, "telling", Forbidden),
        (bot, "telling", Forbidden),
        (owner.actor, "", Invalid),
    ]:
        with refused(kind):
            brief_writing.delete(actor, agent, name="telling", typed_name=typed)
    brief_writing.delete(owner.actor, agent, name="telling", typed_name="telling")
    assert "telling" not in str(build.every_row()).lower()


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("", ["deploy", "testing"]),
        ("sort=recent", ["testing", "deploy"]),
        ("q=BLUE+pool", ["deploy"]),
        ("by=agent", ["testing"]),
        ("fresh=drift", []),
    ],
)
def test_search_filters_and_sort(web, owner, agent, bot, query, names):
    build.brief(owner.actor, agent, body="Use the blue pool.")
    build.brief(bot, agent, "testing")
    assert [seen.brief.name for seen in web.get(f"{TAB}?{query}").context["briefs"]] == names


def test_every_page_of_a_renamed_brief_leads_to_its_new_address(web, owner, agent):
    build.brief(owner.actor, agent)
    brief_writing.rename(owner.actor, agent, name="deploy", new_name="release")
    for page in ("", "history/?to=1", "rename/", "delete/", "paths/", "freshness/"):
        response = web.get(f"/agents/owner/backend/briefs/deploy/{page}", follow=True)
        assert response.status_code == 200
        assert response.redirect_chain == [(f"/agents/owner/backend/briefs/release/{page}", 302)]


def test_a_prompt_only_share_finds_briefs_without_personal_memory(owner, teammate, agent):
    build.brief(owner.actor, agent, body="A canary goes first. See `deploy/run.sh`.")
    build.memory(owner.actor, agent, "private", body="A canary goes first. See `deploy/run.sh`.")
    build.share(agent, teammate)
    session = build.session(teammate, agent).session_id
    for asked in (
        {"query": "canary"},
        {"query": "canary", "scope": "agent"},
        {"path": "deploy/run.sh"},
    ):
        reply = registry.call(build.caller(teammate), "agent_recall", {"session": session} | asked)
        assert "- deploy (r1)" in reply
        assert "private" not in reply
