import re

from playwright.sync_api import expect

from onmyradar.agents import agents
from onmyradar.memories import reading, trash, writing
from tests.browser.steps import confirmed, pane, press, rows
from tests.support import build

TAB = "/agents/owner/backend/memory/"


def write(actor, agent, count):
    """Every fourth is about Kafka."""
    drafts = [
        {
            "name": f"m{n:03}",
            "type": "project",
            "description": "Billing" if n % 4 else "Kafka",
            "body": "Text",
        }
        for n in range(count)
    ]
    writing.create_all(actor, agent, drafts)


def keys(page, pressed):
    for key in pressed.split():
        page.keyboard.press(key)


def come_back(page):
    """The list looks for changes at once, and not only every few seconds."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange', {bubbles: true}))")


def ticked(page):
    return page.locator(".row:has(:checked) .name")


def test_select_retype_and_delete_among_300_while_an_agent_writes(server, owner, agent, bot, visit):
    write(owner.actor, agent, 300)
    page = visit(owner, f"{TAB}?sort=name")
    bar = page.locator("#bulk")
    for loaded in range(30, 300, 30):
        expect(rows(page)).to_have_count(loaded)
        build.memory(bot, agent, f"a{loaded}", type="project")
        page.locator("#rows .more").first.scroll_into_view_if_needed()
    come_back(page)
    expect(page.get_by_role("button", name="9 new changes")).to_be_visible()
    expect(rows(page)).to_have_text([f"m{n:03}" for n in range(300)])

    keys(page, "/ k a f k a")
    expect(page.locator(".caption")).to_contain_text("75 matches")
    page.get_by_label("Select m000").check()
    press(bar, "Select all 75 matches")
    page.get_by_label("Sort").select_option("Largest")
    page.get_by_label("Search memory").fill("billing")
    expect(bar).to_contain_text("75 selected 75 not in this list")
    page.get_by_label("Search memory").fill("")
    expect(bar).to_contain_text("Select all 309")
    trash.delete(bot, agent, names=["m296"], reason="Wrong")
    build.memory(bot, agent, "m296", type="project", description="Kafka")
    page.locator("h1").click()
    keys(page, "t j Enter")
    confirmed(page, "Changed the type of 74 memories. Deleted meanwhile: m296.")
    assert reading.memories_in(agent).filter(type="user").count() == 74

    page.get_by_label("Type", exact=True).select_option("User")
    expect(page.locator(".caption")).to_have_text("74 matches")
    page.locator("h1").click()
    keys(page, "a")
    trash.delete(bot, agent, names=["m000", "m004"], reason="Wrong")
    keys(page, "#")
    confirmed(page, "Deleted 72 memories. Deleted meanwhile: ")
    expect(page.locator("#totals")).to_contain_text("235 memories")
    keys(page, "z")
    confirmed(page, "Restored 72 memories.")
    expect(page.locator("#totals")).to_contain_text("307 memories")
    assert reading.memories_in(agent).filter(type="user").count() == 72


def test_the_list_by_keyboard_and_by_shift_click(server, owner, agent, bot, visit, serious_faults):
    write(bot, agent, 6)
    other = agents.create(owner.actor, name="other")
    page = visit(owner, f"{TAB}?sort=name")
    keys(page, "j")
    expect(pane(page).locator(".title")).to_have_text("m000")
    keys(page, "Shift+J Shift+J Shift+ArrowDown Shift+K")
    expect(ticked(page)).to_have_text(["m000", "m001", "m002"])
    keys(page, "Tab")
    expect(page.get_by_role("button", name="Select all 6")).to_be_focused()
    keys(page, "c")
    assert serious_faults(page) == []
    keys(page, "Enter")
    confirmed(page, "Copied 3 memories to owner/other.")
    assert reading.memories_in(other).count() == 3
    expect(page.locator("#rows a", has_text="m002")).to_be_focused()

    page.get_by_label("Select m001").check()
    page.get_by_label("Select m004").click(modifiers=["Shift"])
    rows(page).nth(3).click(modifiers=["Shift"])
    keys(page, "x")
    expect(ticked(page)).to_have_text(["m001", "m002"])
    keys(page, "Escape k")
    expect(pane(page).locator(".title")).to_have_text("m002")
    keys(page, "Delete")
    confirmed(page, "Deleted m002.")
    expect(pane(page).locator(".title")).to_have_text("m003")
    expect(page.locator("#rows a", has_text="m003")).to_be_focused()

    keys(page, "d ?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    assert serious_faults(page) == []
    page.reload()
    expect(page.get_by_role("button", name="Compact rows")).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(page.locator(".row-description").last).to_be_hidden()


def test_on_a_phone_without_javascript_actions_stay_in_view_and_enter_does_nothing(
    server, owner, agent, bot, visit
):
    write(bot, agent, 6)
    page = visit(owner, TAB, java_script_enabled=False, viewport={"width": 390, "height": 600})
    page.get_by_label("Select m004").check()
    keys(page, "Enter")
    expect(page.locator("#bulk")).to_be_in_viewport(ratio=1)
    page.locator("#bulk summary", has_text="Type").click()
    press(page.locator("#bulk"), "User")
    confirmed(page, "Changed the type of m004.")
    assert not reading.memories_in(agent).filter(pinned=True).exists()


def test_briefs_offer_their_changes_too(server, owner, agent, visit):
    build.brief(owner.actor, agent, "deploy")
    page = visit(owner, "/agents/owner/backend/briefs/")
    build.brief(owner.actor, agent, "testing")
    come_back(page)
    expect(page.get_by_role("button", name="1 new change")).to_be_visible()
    expect(rows(page)).to_have_text(["deploy"])
    keys(page, ".")
    expect(rows(page)).to_have_text(["deploy", "testing"])
    expect(page.locator("[data-news]")).to_be_hidden()
    keys(page, "j")
    expect(page).to_have_url(re.compile("/deploy/$"))
