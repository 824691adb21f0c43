"""The pages as a browser without JavaScript uses them."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from onmyradar.accounts import invitations, tokens
from onmyradar.agents import agents, prompts
from onmyradar.agents.models import LoadSession
from onmyradar.memories import reading, trash, writing
from tests.support import build

TAB = "/agents/owner/backend/memory/"
FORM = {"type": "user", "description": "A line", "body": "Typed text"}
SCRIPT = "</textarea></title>\"'><script>alert(1)</script>"


@pytest.mark.parametrize("name", ["new", "deleted", "edit", "history"])
def test_any_name_works(web, agent, name):
    page = web.post(f"{TAB}_new/", FORM | {"name": name}, follow=True)
    assert page.redirect_chain == [(f"{TAB}{name}/", 302)]
    assert "Typed text" in page.text
    assert f"Created {name}." in page.text


@pytest.mark.parametrize(
    ("field", "value"), [("description", "d" * 201), ("body", "Typed text" + "x" * 63_991)]
)
def test_a_refused_form_keeps_what_was_typed(web, owner, agent, field, value):
    build.memory(owner.actor, agent)
    before = build.every_row()
    for address in (f"{TAB}_new/", f"{TAB}note/edit/"):
        page = web.post(address, FORM | {"name": "other", "base": 1, field: value})
        assert page.status_code == 422
        assert all(text in page.text for text in (value, "Typed text", "Shorten it by 1."))
    assert build.every_row() == before


def test_the_longest_body_can_be_posted(web, owner, agent):
    web.post(f"{TAB}_new/", FORM | {"name": "long", "body": "😀\r\n" * 32_000})
    assert len(reading.get(owner.actor, agent, "long").body) == 64_000


def test_a_stale_save_asks_and_can_then_overwrite(web, owner, agent, bot):
    build.memory(owner.actor, agent)
    writing.update(bot, agent, name="note", base=1, body="Newer")
    page = web.post(f"{TAB}note/edit/", FORM | {"base": 1})
    assert page.status_code == 409
    assert "This memory changed while you were editing" in page.text
    web.post(f"{TAB}note/edit/", FORM | {"base": 1, "overwrite": 2})
    assert reading.get(owner.actor, agent, "note").body == "Typed text"


def test_typed_text_outlives_a_deleted_memory_and_an_expired_sign_in(web, agent):
    page = web.post(f"{TAB}gone/edit/", FORM | {"base": 1})
    assert "was deleted while you were editing" in page.text
    assert "Typed text" in page.text
    web.logout()
    page = web.post(f"{TAB}gone/edit/", FORM | {"base": 1})
    assert page.status_code == 401
    assert "Typed text" in page.text


def test_what_loads_shows_the_load_and_opens_no_session(web, owner, agent):
    build.fill(agent, 100)
    page = web.get(TAB, {"budget": 2_000})
    assert LoadSession.objects.count() == 0
    real = build.loaded(build.caller(owner), agent, budget=2_000)
    assert page.context["text"].partition("\n")[2] == real.partition("\n")[2]
    assert f"{re.search(r'([0-9]+) more not shown', real)[1]} memories miss the cut" in page.text
    assert "2,000 to 96,000" in web.get(TAB, {"budget": 5}).text


def test_chips_open_a_memory_or_offer_to_create_it(web, owner, agent):
    build.memory(owner.actor, agent, "there")
    build.memory(owner.actor, agent, body="[[there]] [[Not There]]")
    page = web.get(f"{TAB}note/").text
    assert f'<a class="chip" href="{TAB}there/">' in page
    assert f'<a class="chip missing" href="{TAB}_new/?name=not-there"' in page


def test_an_old_agent_address_leads_to_the_new_one(web, owner, agent):
    agents.rename_and_describe(owner.actor, agent, name="api", description="")
    assert web.get(f"{TAB}?q=x").url == "/agents/owner/api/memory/?q=x"


@pytest.mark.parametrize(
    "address",
    [
        "note/history/?to=9",
        "note/history/?from=x",
        "_rows/?offset=-1",
        "_deleted/99999999999999999999/",
        "%00/",
    ],
)
def test_a_mistyped_address_gets_a_message(web, owner, agent, address):
    build.memory(owner.actor, agent)
    assert web.get(TAB + address).status_code in (400, 404)


def test_the_query_count_does_not_grow_with_the_rows(web, owner, agent):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert web.get(f"{TAB}note/").status_code == 200
        return len(captured)

    build.memory(owner.actor, agent)
    few = queries()
    build.fill(agent, 200)
    assert queries() == few


def test_script_in_any_field_stays_text(web, owner, agent):
    owner.is_admin = True
    owner.save()
    bot = build.session(owner, agent, tool=SCRIPT)
    agents.rename_and_describe(owner.actor, agent, name="backend", description=SCRIPT)
    prompts.save(owner.actor, agent, body=SCRIPT, base=1, note=SCRIPT)
    tokens.create(owner.actor, label=SCRIPT)
    invitations.issue(owner.actor, label=SCRIPT)
    for name in ("note", "gone"):
        build.memory(
            bot, agent, name, description=SCRIPT, body=f"{SCRIPT} [[{SCRIPT}]]", note=SCRIPT
        )
    [gone] = trash.delete(bot, agent, names=["gone"], reason=SCRIPT)
    tab = [
        "",
        "_rows/",
        "_new/",
        "note/",
        "note/edit/",
        "note/history/",
        "_deleted/",
        f"_deleted/{gone.pk}/",
    ]
    others = ["../prompt/", "../prompt/edit/", "../prompt/history/", "../settings/"]
    addresses = [*(TAB + rest for rest in tab), *(f"{TAB[:-7]}{rest[3:]}" for rest in others)]
    pages = [
        web.get(address, {"q": SCRIPT, "name": SCRIPT})
        for address in [*addresses, "/agents/", "/search/", "/connect/", "/people/"]
    ]
    typed = dict.fromkeys(["name", "description", "body", "note"], SCRIPT) | {
        "type": "user",
        "base": 0,
    }
    pages += [web.post(TAB + rest, typed) for rest in ("_new/", "note/edit/")]
    for page in pages:
        assert "alert(1)" in page.text
        assert "<script>alert" not in page.text
        assert "default-src 'self'" in page["Content-Security-Policy"]


def test_a_memory_made_anew_under_the_same_name_is_not_overwritten_unasked(web, owner, agent, bot):
    form = FORM | {"base": 1, "identity": build.memory(bot, agent).pk}
    trash.delete(bot, agent, names=["note"], reason="Wrong")
    build.memory(bot, agent, body="Made anew")
    assert web.post(f"{TAB}note/edit/", form).status_code == 409
    assert web.post(f"{TAB}note/edit/", form | {"overwrite": 1}).status_code == 302


def test_a_stale_restore_shows_the_newer_history(web, owner, agent, bot):
    build.memory(bot, agent)
    for _ in range(2):
        writing.append(bot, agent, name="note", body="More")
    page = web.post(f"{TAB}note/history/", {"revision": 1, "base": 2})
    assert "r3 was saved meanwhile" in page.text
    assert "Restore as r4" in page.text


def test_pinning_several_names_those_that_will_not_load_in_full(web, owner, agent):
    build.memory(owner.actor, agent)
    build.memory(owner.actor, agent, "long", body="x" * 40_000)
    page = web.post(f"{TAB}_act/", {"action": "pin", "names": ["note", "long"]}, follow=True)
    assert "Pinned 2 memories. Too long to load in full: long." in page.text


def test_a_linked_memory_far_down_the_list_has_its_row(web, agent):
    build.fill(agent, 130)
    assert 'aria-label="Select filler-99"' in web.get(f"{TAB}filler-99/?sort=name").text


def test_the_filters_start_on_the_choices_that_say_what_they_do(web, agent):
    page = web.get("/agents/owner/backend/memory/").text
    assert '<option value="">Written by anyone</option>' in page
    assert '<option value="">Recently changed</option>' in page
