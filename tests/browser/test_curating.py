import re

import pytest
from playwright.sync_api import expect

from onmyradar.memories import trash, writing
from tests.browser.steps import body, confirmed, pane, press, rows
from tests.support import build

TAB = "/agents/owner/backend/memory/"


@pytest.fixture
def notes(server, owner, agent, bot):
    build.memory(
        owner.actor, agent, "board", type="reference", body="Incidents go there. See [[releases]]."
    )
    build.memory(bot, agent, "releases", body="We ship on Tuesdays.")


@pytest.fixture
def editing(notes, owner, visit):
    page = visit(owner, f"{TAB}releases/edit/")
    body(page).fill("We ship on Fridays.")
    return page


def test_create_with_a_suggested_name_a_starter_completion_and_preview(notes, owner, agent, visit):
    page = visit(owner, TAB)
    page.keyboard.press("n")
    pane(page).get_by_label("Project").check()
    expect(body(page)).to_have_value(re.compile(r"^\*\*Decision"))
    page.get_by_label("Description").fill("Don't deploy at night")
    expect(pane(page).get_by_label("Name")).to_have_value("dont-deploy-at-night")
    body(page).fill("")
    body(page).press_sequentially("**😀** [[rel")
    expect(page.get_by_role("option", name="releases")).to_be_visible()
    page.keyboard.press("Enter")
    expect(pane(page)).to_contain_text("18 / 64,000 characters")
    page.get_by_label("Preview").check()
    expect(page.locator(".preview .chip")).to_have_text("releases")
    page.keyboard.press("Control+s")
    confirmed(page, "Created dont-deploy-at-night.")
    expect(rows(page)).to_have_text(["dont-deploy-at-night", "releases", "board"])
    expect(page.locator("#totals")).to_contain_text("3 memories")
    pane(page).locator(".chip").click()
    expect(page.locator(".document-foot .chip")).to_have_text(["board", "dont-deploy-at-night"])


def test_edit_compare_and_restore(editing):
    page = editing
    press(page, "Save as r2")
    confirmed(page, "Saved as r2.")
    press(page, "History")
    expect(page.locator("#revisions li").last).to_contain_text("agent · Claude Code")
    expect(page.locator(".diff del")).to_have_text("Tuesdays")
    expect(page.locator(".diff ins")).to_have_text("Fridays")
    page.get_by_label("From revision").select_option("r2")
    expect(pane(page)).to_contain_text("There is no difference.")
    press(page, "Restore as r3")
    confirmed(page, "Restored r1 as r3.")
    expect(page.locator(".prose")).to_have_text("We ship on Tuesdays.")


@pytest.mark.parametrize(
    ("choice", "result"), [("Keep mine", "Fridays"), ("Take the new one", "Mondays")]
)
def test_a_stale_save(editing, agent, bot, choice, result):
    page, dialog = (
        editing,
        editing.get_by_role("dialog", name="This memory changed while you were editing"),
    )
    writing.update(bot, agent, name="releases", base=1, body="We ship on Mondays.")
    press(page, "Save as r2")
    expect(dialog.locator(".diff del")).to_have_text("Mondays")
    press(dialog, "Go on editing")
    expect(body(page)).to_have_value("We ship on Fridays.")
    page.keyboard.press("Control+s")
    press(dialog, choice)
    expect(page.locator("article .prose")).to_have_text(f"We ship on {result}.")


def test_unsaved_text_is_dropped_only_after_asking(editing):
    page = editing
    expect(page.get_by_text("modified")).to_be_visible()
    rows(page).last.click()
    press(page.get_by_role("dialog"), "Go on editing")
    expect(body(page)).to_have_value("We ship on Fridays.")
    page.keyboard.press("Escape")
    press(page.get_by_role("dialog"), "Discard")
    expect(page.locator("article .prose")).to_have_text("We ship on Tuesdays.")


def test_a_question_asked_straight_after_another_gets_its_own_answer(editing):
    page = editing
    rows(page).last.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    # One script does both, so the second question opens before the browser reports that the first
    # has closed.
    page.get_by_role("link", name="Cancel").evaluate(
        """cancel => new Promise(reported => {
            const dialog = document.querySelector("#confirm");
            dialog.addEventListener("close", () => reported());
            dialog.querySelector("button").click();
            cancel.click();
        })"""
    )
    press(page.get_by_role("dialog"), "Discard")
    expect(page.locator("article .prose")).to_have_text("We ship on Tuesdays.")


def test_typed_text_outlives_an_error_a_dropped_connection_and_an_expired_sign_in(editing):
    page = editing
    page.get_by_label("Description").fill("d" * 201)
    press(page, "Save as r2")
    expect(page.get_by_role("alert")).to_contain_text("the limit is 200")
    page.get_by_label("Description").fill("When we ship")
    page.context.set_offline(True)
    press(page, "Save as r2")
    confirmed(page, "cannot be reached")
    page.context.set_offline(False)
    page.context.clear_cookies()
    press(page, "Save as r2")
    confirmed(page, "Your sign-in has expired")
    with page.expect_popup() as popup:
        press(page, "Sign in")
    popup.value.get_by_label("Username").fill("owner")
    popup.value.get_by_label("Password").fill(build.PASSWORD)
    press(popup.value, "Sign in")
    popup.value.wait_for_url("**/agents/")
    press(page, "Save as r2")
    expect(page.locator("article .prose")).to_have_text("We ship on Fridays.")


def test_delete_undo_and_restore_onto_a_taken_name(notes, owner, agent, bot, visit):
    page = visit(owner, f"{TAB}board/")
    press(pane(page), "Delete")
    expect(rows(page)).to_have_text(["releases"])
    press(page, "Undo")
    expect(rows(page)).to_have_text(["releases", "board"])
    trash.delete(bot, agent, names=["releases"], reason="We ship daily now")
    build.memory(bot, agent, "releases")
    page.get_by_role("link", name="Recently deleted").click()
    expect(pane(page)).to_contain_text(
        re.compile(r"We ship daily now\s+Deleted by agent · Claude Code[\s\S]*30 days left")
    )
    press(page, "Restore")
    press(page, "Move the newer one to Recently deleted")
    confirmed(page, "Restored releases.")
    expect(page.locator(".prose")).to_have_text("We ship on Tuesdays.")
    expect(page.locator("#deleted-count")).to_have_text("1")


def test_search_filters_and_selection_live_in_the_address(notes, owner, visit):
    page = visit(owner, TAB)
    page.keyboard.press("/")
    page.keyboard.type("incidents")
    expect(rows(page)).to_have_text(["board"])
    expect(page.get_by_label("Search memory")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(page).to_have_url(re.compile(r"/board/\?q=incidents$"))
    page.reload()
    expect(rows(page)).to_have_text(["board"])
    page.get_by_label("Search memory").fill("")
    page.get_by_label("Written by").select_option("This agent")
    expect(rows(page)).to_have_text(["releases"])
    page.locator("h1").click()
    page.keyboard.press("e")
    expect(page).to_have_url(re.compile(r"/board/edit/\?by=agent$"))
    page.go_back()
    expect(page.locator("article .title")).to_have_text("board")
    expect(page.get_by_label("Written by")).to_have_value("agent")


def test_a_long_list_loads_as_it_scrolls_and_keeps_its_place(server, owner, agent, visit):
    build.fill(agent, 120)
    page = visit(owner, TAB)
    expect(rows(page)).to_have_count(30)
    page.locator("#rows .more").first.scroll_into_view_if_needed()
    expect(rows(page)).to_have_count(60)
    rows(page).nth(45).click()
    scrolled = page.locator("#rows").evaluate("list => list.scrollTop")
    press(pane(page), "Pin")
    expect(page.locator("#rows [aria-current] .pin")).to_be_visible()
    assert page.locator("#rows").evaluate("list => list.scrollTop") == scrolled > 0
    expect(page.locator("#pin")).to_be_focused()


def test_pin_warns_when_the_memory_would_not_load_in_full(server, owner, agent, visit):
    build.memory(owner.actor, agent, "long", body="word " * 8_000)
    page = visit(owner, f"{TAB}long/")
    press(pane(page), "Pin")
    press(page.get_by_role("dialog"), "Pin anyway")
    expect(pane(page)).to_contain_text("sessions get only its index line")


def test_reading_and_saving_work_without_javascript(notes, owner, visit):
    page = visit(owner, TAB, java_script_enabled=False)
    page.get_by_label("Search memory").fill("Tuesdays")
    page.keyboard.press("Enter")
    expect(rows(page)).to_have_count(1)
    rows(page).click()
    press(page, "Edit")
    body(page).fill("\nStarts with a blank line.")
    press(page, "Save as r2")
    press(page, "Edit")
    expect(body(page)).to_have_value("\nStarts with a blank line.")
