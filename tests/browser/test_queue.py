from playwright.sync_api import expect

from onmyradar.agents import agents
from onmyradar.memories import writing
from onmyradar.memories.models import Memory
from onmyradar.review import changes
from tests.browser.steps import confirmed
from tests.support import build


def focused(page):
    return page.locator("[data-card]:focus")


def test_forty_changes_across_five_agents_are_cleared_by_keyboard_alone(owner, visit):
    for letter in "abcde":
        agent = agents.create(owner.actor, name=f"agent-{letter}")
        bot = build.session(owner, agent)
        for number in range(8):
            build.memory(bot, agent, f"{letter}{number}")
    page = visit(owner, "/review/")
    keys = page.keyboard
    expect(page.locator("#queue-count")).to_have_text("40")
    expect(focused(page)).to_have_accessible_name("e7")
    for key in "jjk":
        keys.press(key)
    expect(focused(page)).to_have_accessible_name("e6")

    keys.press("e")
    expect(page.get_by_label("Body")).to_be_focused()
    keys.type("Really: ")
    keys.press("Escape")
    expect(page.get_by_role("dialog")).to_contain_text("Discard your changes?")
    keys.press("Enter")
    keys.press("Control+s")
    confirmed(page, "Saved e6 as r2.")
    expect(focused(page)).to_have_accessible_name("e5")

    build.memory(bot, agent, "meanwhile")
    for key in "ra" + "y" * 37:  # Without waiting for a reply.
        keys.press(key)
    expect(page.locator(".verdict")).to_have_count(40, timeout=90_000)
    expect(page.locator("#queue-count")).to_have_text("1")
    live = Memory.objects.filter(deleted_at=None)
    assert live.get(name="e6").body == "Really: Body of e6."
    assert not live.filter(name="e5")
    assert set(live.filter(from_owner=True).values_list("name", flat=True)) == {"e6", "e4"}

    assert page.url.endswith("/review/")

    keys.press("Enter")
    expect(focused(page)).to_have_accessible_name("meanwhile")
    keys.press("y")
    expect(page.locator("#queue-count")).to_be_hidden()
    assert not changes.waiting(owner.actor)


def test_a_stale_card_says_why_and_a_keep_can_be_undone_and_back_returns_to_its_card(
    owner, agent, bot, visit
):
    build.memory(bot, agent, "other")
    build.memory(bot, agent)
    page = visit(owner, "/review/")
    writing.append(owner.actor, agent, name="note", body="Mine")
    page.keyboard.press("r")
    stale = page.get_by_role("article", name="note")
    expect(stale).to_contain_text("It has been changed since")
    expect(stale.get_by_role("button", name="Revert")).to_have_count(0)

    page.keyboard.press("y")
    expect(page.locator(".verdict")).to_have_text("Kept")
    page.keyboard.press("z")
    confirmed(page, "back in the queue")
    expect(page.locator("#queue-count")).to_have_text("2")
    expect(focused(page)).to_have_accessible_name("other")

    page.keyboard.press("o")
    page.wait_for_url("**/memory/other/")
    page.go_back()
    expect(focused(page)).to_have_accessible_name("other")
