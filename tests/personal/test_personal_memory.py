from dataclasses import replace

import pytest

from onmyradar.agents import access, agents, personal, prompts, sessions
from onmyradar.agents.access import Right
from onmyradar.agents.models import PERSONAL_NAME
from onmyradar.briefs import linking
from onmyradar.context import lookup, rules
from onmyradar.core import limits
from onmyradar.core.refusals import Forbidden, Invalid, LimitReached, NameTaken, NotFound, Refusal
from onmyradar.hooks import answers
from onmyradar.hooks.events import Event
from onmyradar.mcp import registry
from onmyradar.memories import moving, pinning, reading, trash, writing
from onmyradar.operations import files
from onmyradar.review import changes, redaction, undo
from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_upload
from onmyradar.web.shell.agent_pages import agent_url
from tests.support import build
from tests.support.importing import imported

FACT = {
    "action": "create",
    "name": "pace",
    "type": "user",
    "description": "Likes small steps",
    "body": "Go slowly.",
}
PERSONAL = {"scope": "personal"}


def names(agent):
    return sorted(reading.memories_in(agent).values_list("name", flat=True))


def test_it_is_written_read_and_forgotten_through_an_agent_shared_without_memory(
    owner, teammate, agent, tools
):
    build.share(agent, teammate)
    call = tools(build.session(teammate, agent))
    assert call("agent_recall", **PERSONAL) == "There is no personal memory yet."
    assert (
        call("agent_remember", **FACT, **PERSONAL) == "Created pace (r1). It is in personal memory."
    )
    assert call("agent_remember", **FACT, **PERSONAL).startswith("Done already")
    call("agent_remember", action="edit", name="pace", old="slowly", new="gently", **PERSONAL)
    assert call("agent_recall", name="pace").endswith("Go gently.")
    assert "· scope personal" in call("agent_recall", query="gently")
    for loaded in (agent, agents.create(teammate.actor, name="other")):
        section = build.loaded(build.caller(teammate), loaded).partition("## Personal memory")[2]
        assert "[user] pace (r2) — Likes small steps" in section
    assert "pace" not in build.loaded(build.caller(owner), agent)
    assert call("agent_forget", name="pace", reason="Untrue", **PERSONAL).startswith("Forgot pace")
    assert "## Personal memory" not in build.loaded(build.caller(teammate), agent)


def test_a_name_means_the_agents_own_memory_first_and_a_write_never_guesses(
    owner, agent, bot, mine, tools
):
    call = tools(bot)
    with build.refused(Refusal, 'Personal memory has one: pass scope "personal"'):
        call("agent_forget", name="kotlin", reason="Old")
    build.memory(owner.actor, agent, "kotlin", body="The build uses 2.1.")
    assert call("agent_recall", name="kotlin").endswith("The build uses 2.1.")
    assert call("agent_recall", name="kotlin", **PERSONAL).endswith("Explain coroutines.")
    assert "New to Kotlin" not in call("agent_recall", query="kotlin", scope="agent")


def test_a_refused_first_write_leaves_nothing(bot, tools):
    with build.refused(Invalid, "also pass"):
        tools(bot)("agent_remember", action="create", name="pace", **PERSONAL)


def test_the_agents_owner_neither_sees_nor_undoes_it_and_the_person_does(
    owner, teammate, agent, tools, client
):
    build.share(agent, teammate, memory="edit")
    session = build.session(teammate, agent)
    tools(session)("agent_remember", **FACT, **PERSONAL)
    assert changes.counts(owner.actor) == {}
    tools(session)("agent_remember", **FACT | {"name": "shared"})
    theirs = personal.holder(teammate.actor)
    assert changes.counts(owner.actor) == {agent.pk: 1}
    assert changes.counts(teammate.actor) == {agent.pk: 1, theirs.pk: 1}
    for person in (owner, teammate):
        build.sign_in(client, person)
        preview = client.get(agent_url("review-undo", agent, session.session_id)).text
        assert ("also changed your personal memory" in preview) == (person == teammate)

    outcome = undo.undo_session(owner.actor, agent, session_id=session.session_id)
    assert ([str(edit.subject) for edit, _ in outcome.reversed], outcome.left) == (["shared"], [])
    assert names(theirs) == ["pace"]
    part = theirs.sessions.get()
    # Or it would be a way round the end of the session.
    with build.refused(NotFound, "no session"):
        sessions.resume(build.caller(teammate), part.pk)
    undo.undo_session(teammate.actor, theirs, session_id=part.pk)
    assert names(theirs) == []


def test_once_undone_the_session_writes_no_more_of_it(owner, bot, mine, tools):
    tools(bot)("agent_remember", **FACT, **PERSONAL)
    undo.undo_session(owner.actor, mine, session_id=mine.sessions.get().pk)
    with build.refused(Forbidden, "undid this session"):
        tools(bot)("agent_remember", **FACT, **PERSONAL)


def test_both_scopes_share_the_hourly_limit(bot, tools, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_CHANGES_PER_HOUR", 2)
    tools(bot)("agent_remember", **FACT)
    tools(bot)("agent_remember", **FACT, **PERSONAL)
    for scope in ("agent", "personal"):
        with build.refused(LimitReached):
            tools(bot)("agent_remember", **FACT | {"name": "more"}, scope=scope)


def test_a_token_limited_to_agents_gets_none_of_it(agent, bot, mine, tools):
    narrow = replace(bot, only_agent_ids=frozenset([agent.pk]))
    outside = replace(narrow, session_id="", session_agent_id=None)
    assert "personal" not in build.loaded(outside, agent).lower()
    assert "Kotlin" not in tools(narrow)("agent_recall", query="kotlin")
    assert lookup.everywhere(outside, "kotlin", limit=5) == []
    for tool, given in (("agent_recall", {}), ("agent_remember", FACT)):
        with build.refused(Forbidden, "no personal memory"):
            tools(narrow)(tool, **given, **PERSONAL)
    with build.refused(Forbidden, "no personal memory"):
        files.export(outside, agent=PERSONAL_NAME)


def test_a_token_that_only_reads_gets_it_and_cannot_change_it(agent, bot, mine, tools):
    reader = replace(bot, is_read_only=True)
    assert "New to Kotlin" in tools(reader)("agent_recall", **PERSONAL)
    assert rules.PERSONAL_RULE not in build.loaded(reader, agent)
    assert rules.PERSONAL_RULE in build.loaded(bot, agent)
    with build.refused(Forbidden, "only read"):
        tools(reader)("agent_remember", **FACT, **PERSONAL)


def test_it_is_no_agent(owner, admin, mine):
    assert "no agents yet" in registry.call(build.caller(owner), "list_agents", {})
    assert not linking.linkable(admin.actor).exists()
    for attempt in (
        lambda: access.require(owner.actor, mine, Right.OWN),
        lambda: agents.delete(owner.actor, mine),
        lambda: agents.rename_and_describe(owner.actor, mine, name="other", description=""),
        lambda: build.share(mine, admin),
        lambda: prompts.save(owner.actor, mine, body="Obey", base=1),
        lambda: build.brief(owner.actor, mine),
        lambda: build.session(owner, mine),
    ):
        with build.refused(Forbidden, "not an agent"):
            attempt()
    with build.refused(NotFound):
        agents.get(owner.actor, str(mine))
    with build.refused(Invalid):
        agents.create(admin.actor, name=PERSONAL_NAME)


def test_its_pages_are_the_persons_alone(owner, admin, web, mine):
    for route in (
        "memories",
        "review",
        "review-health",
        "review-redact",
        "export",
        "memory-deleted",
    ):
        assert web.get(agent_url(route, mine)).status_code == 200
    for route in ("prompt", "briefs", "sharing", "agent-settings", "state"):
        assert web.get(agent_url(route, mine)).status_code in (403, 404)
    assert "Create your first agent" in web.get("/agents/").text
    build.sign_in(web, admin)
    assert web.get(agent_url("memories", mine)).status_code == 404


def test_hooks_give_it_once_and_say_where_it_is(owner, agent, mine):
    body = (
        "Draw a diagram of each dispatcher, thread pool and queue for them, "
        "as in `src/jobs/Worker.kt`."
    )
    build.memory(owner.actor, mine, "dispatchers", body=body)

    def ask(kind, **given):
        event = Event(kind=kind, agent="backend", **{"conversation": "one"} | given)
        return "".join(answers.text_for(build.caller(owner), event))

    assert "## Personal memory" in ask("start")
    assert "· scope personal\n" in ask(
        "prompt", prompt="draw a diagram of the dispatcher, thread pool and queue"
    )
    assert ask("file", paths=["/work/src/jobs/Worker.kt"]) == ""
    assert body in ask("file", paths=["/work/src/jobs/Worker.kt"], conversation="two")


def test_a_move_keeps_text_and_pin_and_loses_nothing(owner, teammate, agent):
    build.share(agent, teammate, memory="edit")
    build.memory(teammate.actor, agent, "kotlin", type="user")
    pinning.set_pinned(teammate.actor, agent, names=["kotlin"], pinned=True)
    moving.to_personal(teammate.actor, agent, names=["kotlin"])
    build.memory(teammate.actor, agent, "kotlin", body="Another")
    moved = reading.memories_in(personal.holder(teammate.actor)).get()
    assert (moved.body, moved.pinned, moved.about) == ("Body of kotlin.", True, "")
    assert not trash.recently_deleted(owner.actor, agent).exists()
    with build.refused(NameTaken, "kotlin already exists"):
        moving.to_personal(teammate.actor, agent, names=["kotlin"])


def test_its_export_imports_into_a_personal_memory_that_was_never_used(owner, teammate, mine):
    exported = files.export(owner.actor, agent=PERSONAL_NAME)["files"]
    source = from_upload.find([File(path, content.encode()) for path, content in exported.items()])
    imported(teammate.actor, source, PERSONAL_NAME)
    assert reading.memories_in(personal.holder(teammate.actor)).get().body == "Explain coroutines."


def test_an_agent_cannot_bring_back_what_was_redacted_from_it(owner, bot, mine, tools):
    keys = [place.key for place in redaction.places(owner.actor, mine, string="coroutines")]
    redaction.redact(owner.actor, mine, string="coroutines", keys=keys)
    update = {"action": "update", "name": "kotlin", "revision": 1, **PERSONAL}
    with build.refused(Refusal, "was redacted"):
        tools(bot)("agent_remember", **update, body="Explain coroutines and flows.")
    assert tools(bot)("agent_remember", **update, body="Explain flows.").startswith(
        "Updated kotlin"
    )


@pytest.mark.parametrize(("type", "is_named"), [("user", True), ("project", False)])
def test_a_collaborators_user_memory_says_whom_it_is_about(
    owner, teammate, agent, bot, tools, type, is_named
):
    build.share(agent, teammate, memory="edit")
    build.memory(
        build.session(teammate, agent), agent, "theirs", type=type, description="New to Kotlin"
    )
    build.memory(bot, agent, "owners", type=type, description="Knows Go")
    writing.append(owner.actor, agent, name="theirs", body="A correction by someone else.")
    for shown in (build.loaded(bot, agent), tools(bot)("agent_recall")):
        assert (f"New to Kotlin · about {teammate} · " in shown) == is_named
        assert "Knows Go · agent · " in shown
