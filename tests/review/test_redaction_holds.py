import pytest
from django.conf import settings

from onmyradar.agents import agents, prompts, redactions, sessions
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_writing
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.memories import bulk, links, reading, trash, writing
from onmyradar.radars import blips
from onmyradar.review import changes, merging, redaction
from onmyradar.sharing import ownership
from onmyradar.squads import companies, layers
from tests.support import build, mcp
from tests.support.forms import form_on, opened
from tests.support.importing import import_files

AGENT = "/agents/owner/backend/"
SECRET = "Acme Corp"


def redact(owner, holder):
    keys = [place.key for place in redaction.places(owner.actor, holder, string=SECRET)]
    return redaction.redact(owner.actor, holder, string=SECRET, keys=keys)


@pytest.fixture
def leaked(owner, agent):
    squad = companies.create_squad(
        owner.actor, companies.create(owner.actor, name="firm").pk, name="core"
    )
    companies.seat(owner.actor, agent, squad, role="lead")
    for name in ("note", "other", "acme-corp-deal"):
        build.memory(owner.actor, agent, name, body=f"For {SECRET}.")
    build.brief(owner.actor, agent, body=f"For {SECRET}.")
    layers.save(owner.actor, agent, "state", body=f"For {SECRET}.", base=0)


@pytest.mark.parametrize(
    "editor",
    [
        "memory/note/edit/",
        "memory/note/copy/",
        "memory/acme-corp-deal/edit/",
        "briefs/deploy/edit/",
        "state/edit/",
        "review/merge/note/other/",
    ],
)
def test_an_editor_that_was_left_open_is_refused(web, owner, agent, leaked, editor):
    form = opened(web, AGENT + editor)
    redact(owner, agent)
    page = web.post(AGENT + editor, form | {"name": "Team"})
    assert (page.status_code, "holds text that was redacted" in page.text) == (422, True)
    assert SECRET not in str(build.every_row())
    editor = AGENT + editor.replace("acme-corp", "redacted")
    assert (
        web.post(editor, opened(web, editor) | {"body": "Rewritten", "name": "Team"}).status_code
        == 302
    )


@pytest.mark.parametrize(
    ("reader", "writer", "which", "action"),
    [
        ("agent_recall", "agent_remember", {"name": "note"}, {"action": "update"}),
        ("get_agent_brief", "save_agent_brief", {"name": "deploy"}, {}),
        ("squad_read", "squad_write", {"layer": "state"}, {"action": "update"}),
    ],
)
def test_an_agent_that_read_it_before_is_refused(
    server, token, owner, agent, leaked, reader, writer, which, action
):
    with mcp.connect(server, token) as client:
        client.load(agent)
        client.call(reader, **which)
        redact(owner, agent)
        for _ in range(2):  # A client may retry by itself.
            reply = client.attempt(
                writer, **which, **action, revision=1, body=f"For {SECRET}. More."
            )
            assert reply.is_error
            assert "Line 1 of the body holds text that was redacted" in reply.text
        assert "r2" in client.call(writer, **which, **action, revision=1, body="Rewritten")


def test_links_follow_a_renamed_memory_and_its_old_name_is_nowhere(owner, agent):
    actor = owner.actor
    build.memory(actor, agent, "redacted-deal")
    build.memory(actor, agent, "acme-corp-deal")
    build.memory(actor, agent, "twin")
    body = (
        "[[acme-corp-deal]], [[Acme_Corp_Deal|the deal]] and "
        "[acme-corp-deal](acme_corp_deal.md); [[twin]]"
    )
    build.memory(actor, agent, "source", body=body)
    writing.append(actor, agent, name="source", body="More")
    build.brief(actor, agent, body="See [[acme-corp-deal]]")
    blips.copy_memory(
        actor, agent, name="acme-corp-deal", body="A copy", radar_id=None, new_radar="Team"
    )
    content = {"type": "project", "description": "d", "body": "b"}
    merging.merge(
        actor, agent, bases={"acme-corp-deal": 1, "twin": 1}, winner="acme-corp-deal", **content
    )
    writing.Memory.history.filter(description__contains="acme").update(description="d", body="b")
    redact(owner, agent)
    renamed = reading.get(actor, agent, "redacted-deal-2")
    assert links.Resolver(actor, agent).linking_to(renamed) == ["source"]
    assert reading.get(actor, agent, "source").body.startswith(
        "[[redacted-deal-2]], "
        "[[redacted-deal-2|the deal]] and [redacted-deal-2](redacted-deal-2.md); [[twin]]"
    )
    assert [table for table, rows in build.every_row().items() if "acme" in str(rows).lower()] == []


def test_a_former_name_is_searched_and_other_agents_are_named(web, owner, agent):
    build.brief(owner.actor, agent, "acme-corp", description="d", body="b")
    brief_writing.rename(owner.actor, agent, name="acme-corp", new_name="client")
    build.memory(owner.actor, agents.create(owner.actor, name="other"), body=SECRET)
    agents.create(owner.actor, name="clean")
    address = f"{AGENT}review/redact/"
    preview = web.post(address, {"string": SECRET})
    result = web.post(address, form_on(preview, address) | {"erase": 1})
    assert "acme-corp" not in str(build.every_row())
    for page in (preview, result):
        assert "/agents/owner/other/review/redact/" in page.text
        assert "/agents/owner/clean/review/redact/" not in page.text


@pytest.mark.slow
def test_more_places_than_a_form_has_fields(web, owner, agent, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 520
    drafts = [
        {"name": f"n{n}", "type": "user", "description": "d", "body": SECRET} for n in range(530)
    ]
    writing.create_all(owner.actor, agent, drafts)
    address = f"{AGENT}review/redact/"
    form = form_on(web.post(address, {"string": SECRET}), address)
    assert "The text is erased" in web.post(address, form | {"erase": 1}).text
    assert not reading.memories_in(agent).filter(body=SECRET).exists()


def test_what_a_killed_backup_left_goes_too(owner, agent, leaked):
    left = settings.DATA_FOLDER / ".onmyradar-scratch-0123456789abcdef"
    left.mkdir()
    (left / "database.sqlite3").write_text(SECRET)
    redact(owner, agent)
    assert not left.exists()


WRITES = {
    "a new memory": lambda actor, agent: build.memory(actor, agent, "new", body=f"One\nx{SECRET}y"),
    "a description": lambda actor, agent: build.memory(actor, agent, "new", description=SECRET),
    "a name": lambda actor, agent: build.memory(
        actor, agent, "the-acme-corp", description="d", body="b"
    ),
    "a link": lambda actor, agent: writing.append(
        actor, agent, name="note", body="[[Acme_Corp_Deal]]"
    ),
    "a note": lambda actor, agent: writing.append(
        actor, agent, name="note", body="More", note=SECRET
    ),
    "two edits": lambda actor, agent: writing.edit(actor, agent, name="half", old=".", new=" Corp"),
    "a reason": lambda actor, agent: trash.delete(actor, agent, names=["note"], reason=SECRET),
    "a prompt": lambda actor, agent: prompts.save(actor, agent, body=SECRET, base=1),
    "a renamed brief": lambda actor, agent: brief_writing.rename(
        actor, agent, name="deploy", new_name="acme-corp"
    ),
    "an override": lambda actor, agent: build.brief(
        actor.keeping_credentials(), agent, "new", body=SECRET
    ),
}


@pytest.mark.parametrize("write", WRITES)
def test_no_write_brings_it_back(owner, agent, leaked, write):
    build.memory(owner.actor, agent, "half", body="Acme.")
    redact(owner, agent)
    with build.refused(Invalid, "holds text that was redacted") as refusal:
        WRITES[write](owner.actor, agent)
    assert "acme" not in str(refusal.value).lower()


def test_a_company_refuses_it_and_other_agents_do_not(owner, agent):
    company = companies.create(owner.actor, name="firm")
    squad = companies.create_squad(owner.actor, company.pk, name="core")
    layers.save(owner.actor, company, "system", body=SECRET, base=0)
    redact(owner, company)
    with build.refused(Invalid, "was redacted"):
        layers.save(owner.actor, squad, "goals", body=SECRET, base=0)
    assert build.memory(owner.actor, agent, body=SECRET).body == SECRET


def test_a_task_is_masked_and_a_copy_is_left_out(owner, agent, leaked):
    redact(owner, agent)
    sessions.start(build.caller(owner), agent, task=f"Bill {SECRET}")
    assert agent.sessions.get().task == "Bill REDACTED"
    other = agents.create(owner.actor, name="other")
    copied = [
        build.memory(owner.actor, other, name, body=body).pk
        for name, body in (("a", SECRET), ("b", "Clean"))
    ]
    outcome = bulk.copy(owner.actor, other, bulk.Selection(copied), to=agent)
    assert (outcome.names, list(outcome.left.values())) == (["b"], [["a"]])


@pytest.mark.parametrize("editor", ["card", "forgotten", "keep both", "merge"])
def test_an_open_editor_cannot_insist(web, owner, agent, bot, leaked, editor):
    writing.append(bot, agent, name="note", body="First")
    card = f"review/change/?changes={changes.visible(owner.actor, agent).get().pk}&edit"
    opening = AGENT + {"card": card, "merge": "review/merge/note/other/"}.get(
        editor, "memory/note/edit/"
    )
    address = opening.partition("?")[0]
    form = form_on(web.get(opening), address) | {"type": "project"}
    redact(owner, agent)
    if editor == "forgotten":
        trash.delete(bot, agent, names=["note"], reason="Old")
        address = f"{AGENT}memory/_new/"
        form |= {"name": "note"}
    if editor == "keep both":
        writing.append(bot, agent, name="note", body="Second")
        form |= {"both": 3}
    page = web.post(address, form)
    assert "holds text that was redacted" in page.text
    web.post(address, form_on(page, address))
    assert SECRET not in str(build.every_row())


def test_an_import_masks_it_and_says_so(owner, agent, tmp_path):
    files = {
        "acme_corp_deal.md": f"---\nclient: {SECRET}\n---\nFor {SECRET}.",
        "same.md": f"Of {SECRET}.",
    }
    import_files(owner, agent, tmp_path, files)
    redact(owner, agent)
    writing.append(owner.actor, agent, name="same", body="Changed here")
    files["acme_corp_deal.md"] += " Changed."
    files["Acme Corp.md"] = f"New, for {SECRET}: [[acme_corp_deal]]"
    files["_agent/briefs/billing.md"] = f"Bill {SECRET}."
    lines = import_files(owner, agent, tmp_path, files)
    assert lines.pop("same.md").outcome == "unchanged"
    assert ["masked text that was redacted" in line.details for line in lines.values()] == [
        True
    ] * 3
    assert reading.get(owner.actor, agent, "redacted-deal").body == "For REDACTED. Changed."
    assert (
        reading.get(owner.actor, agent, "redacted").body == "New, for REDACTED: [[redacted_deal]]"
    )
    assert [table for table, rows in build.every_row().items() if "acme" in str(rows).lower()] == []


def test_a_document_that_was_left_unticked_can_still_change(owner, agent, leaked):
    redaction.redact(
        owner.actor,
        agent,
        string=SECRET,
        keys=[f"memory{reading.get(owner.actor, agent, 'note').pk}"],
    )
    assert writing.append(owner.actor, agent, name="other", body="More").body.startswith(
        f"For {SECRET}."
    )
    redact(owner, agent)
    assert redaction.in_force(owner.actor, agent).count() == 1


def test_only_its_own_holder_lifts_it(owner, agent, leaked):
    redact(owner, agent)
    lifted = redaction.in_force(owner.actor, agent).get().pk
    other = agents.create(owner.actor, name="other")
    with build.refused(NotFound):
        redaction.lift(owner.actor, other, redaction_id=lifted)
    redaction.lift(owner.actor, agent, redaction_id=lifted)
    assert build.memory(owner.actor, agent, "new", body=SECRET).body == SECRET


def test_it_holds_on_both_sides_when_only_the_prompt_is_handed_on(admin, owner, teammate, agent):
    build.memory(owner.actor, agent, body=SECRET)
    redact(owner, agent)
    build.share(agent, teammate)
    ownership.deactivate_and_hand_over(
        admin.actor, username="owner", heirs={f"agent-{agent.pk}": "teammate"}
    )
    assert [redactions.banned_in(each).is_in(SECRET) for each in Agent.objects.live()] == [
        True,
        True,
    ]
