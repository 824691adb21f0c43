from playwright.sync_api import expect

from tests.browser.steps import pane
from tests.support import build


def test_jump_to_a_memory_then_search_and_filter_by_keyboard(owner, agent, visit, serious_faults):
    build.memory(owner.actor, agent, "job-locking", type="user", body="Take the lock first.")
    build.brief(owner.actor, agent, body="The lock is in Redis.")
    page = visit(owner, "/agents/")
    keys = page.keyboard
    keys.press("Control+k")
    expect(page.get_by_role("option", name="backend")).to_be_visible()
    assert serious_faults(page) == []
    keys.type("job lock")
    keys.press("Enter")
    expect(pane(page)).to_contain_text("Take the lock first.")

    page.wait_for_load_state()
    keys.press("Control+k")
    keys.type("lock")
    keys.press("ArrowUp")
    keys.press("Enter")
    expect(pane(page).locator("a.cover")).to_have_count(2)
    page.get_by_label("Type").press("B")
    expect(pane(page).locator("a.cover")).to_have_text(["deploy"])
    expect(pane(page).locator("mark")).to_have_text("lock")
    expect(page.get_by_label("Type")).to_be_focused()
