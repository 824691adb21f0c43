import pytest
from django.conf import settings

from onmyradar.agents import agents
from onmyradar.briefs import brief_writing
from onmyradar.memories import links, reading, writing
from onmyradar.radars import blips
from onmyradar.review import merging, redaction
from onmyradar.squads import companies, layers
from tests.support import build, mcp
from tests.support.forms import form_on, opened

AGENT = "/agents/owner/backend/"
SECRET = "Acme Corp"


def redact(owner, holder):
    keys = [place.key for place in redaction.places(owner.actor, holder, string=SECRET)]
    return redaction.redact(owner.actor, holder, string=SECRET, keys=keys)


@pytest.fixture
def leaked(owner, agent):
    squad = companies.create_squad(owner.actor, companies.create(owner.actor, name="firm").pk, name="core")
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
def test_an_editor_that_was_left_open_is_stale(web, owner, agent, leaked, editor):
    form = opened(web, AGENT + editor)
    redact(owner, agent)
    assert web.post(AGENT + editor, form | {"name": "Team"}).status_code in (409, 422)
    assert SECRET not in str(build.every_row())
    editor = AGENT + editor.replace("acme-corp", "redacted")
    assert web.post(editor, opened(web, editor) | {"body": "Rewritten", "name": "Team"}).status_code == 302


@pytest.mark.parametrize(
    ("reader", "writer", "which", "action"),
    [
        ("agent_recall", "agent_remember", {"name": "note"}, {"action": "update"}),
        ("get_agent_brief", "save_agent_brief", {"name": "deploy"}, {}),
        ("squad_read", "squad_write", {"layer": "state"}, {"action": "update"}),
    ],
)
def test_an_agent_must_read_it_again(server, token, owner, agent, leaked, reader, writer, which, action):
    with mcp.connect(server, token) as client:
        client.load(agent)
        client.call(reader, **which)
        redact(owner, agent)
        for _ in range(2):  # A client may retry by itself.
            reply = client.attempt(writer, **which, **action, revision=1, body=f"For {SECRET}. More.")
            assert reply.is_error
            assert f"Read it again with {reader}" in reply.text
        assert "(r1)" in client.call(reader, **which)
        assert "r2" in client.call(writer, **which, **action, revision=1, body="Rewritten")


def test_links_follow_a_renamed_memory_and_its_old_name_is_nowhere(owner, agent):
    actor = owner.actor
    build.memory(actor, agent, "redacted-deal")
    build.memory(actor, agent, "acme-corp-deal")
    build.memory(actor, agent, "twin")
    body = "[[acme-corp-deal]], [[Acme_Corp_Deal|the deal]] and [acme-corp-deal](acme_corp_deal.md); [[twin]]"
    build.memory(actor, agent, "source", body=body)
    writing.append(actor, agent, name="source", body="More")
    build.brief(actor, agent, body="See [[acme-corp-deal]]")
    blips.copy_memory(actor, agent, name="acme-corp-deal", body="A copy", radar_id=None, new_radar="Team")
    content = {"type": "project", "description": "d", "body": "b"}
    merging.merge(actor, agent, bases={"acme-corp-deal": 1, "twin": 1}, winner="acme-corp-deal", **content)
    writing.Memory.history.filter(description__contains="acme").update(description="d", body="b")
    redact(owner, agent)
    renamed = reading.get(actor, agent, "redacted-deal-2")
    assert links.Resolver(actor, agent).linking_to(renamed) == ["source"]
    assert reading.get(actor, agent, "source").body.startswith(
        "[[redacted-deal-2]], [[redacted-deal-2|the deal]] and [redacted-deal-2](redacted-deal-2.md); [[twin]]"
    )
    assert "acme" not in str(build.every_row()).lower()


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


def test_more_places_than_a_form_has_fields(web, owner, agent, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 520
    drafts = [{"name": f"n{n}", "type": "user", "description": "d", "body": SECRET} for n in range(530)]
    writing.create_all(owner.actor, agent, drafts)
    address = f"{AGENT}review/redact/"
    form = form_on(web.post(address, {"string": SECRET}), address)
    assert "The text is erased" in web.post(address, form | {"erase": 1}).text
    assert not reading.of(agent).filter(body=SECRET).exists()


def test_what_a_killed_backup_left_goes_too(owner, agent, leaked):
    left = settings.DATA_FOLDER / "backup-k1ll3d_9"
    left.mkdir()
    (left / "database.sqlite3").write_text(SECRET)
    redact(owner, agent)
    assert not left.exists()
