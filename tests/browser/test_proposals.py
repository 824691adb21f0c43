from playwright.sync_api import expect

from onmyradar.agents.models import Proposal
from onmyradar.memories import writing
from onmyradar.sharing import teams
from tests.review.test_proposals import Model
from tests.support import build


def focused(page):
    return page.locator("[data-card]:focus")


def test_thirty_proposals_from_three_people_are_cleared_by_keyboard(owner, agent, visit):
    build.memory(owner.actor, agent, "release", body="We ship on Tuesday.\nTag it first.")
    build.memory(owner.actor, agent, "yarn", body="We use Yarn.")
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="edit")
    first, second, third = (Model(build.user(name)) for name in ("first", "second", "third"))
    first.edit("release", "Tuesday", "Friday")
    writing.edit(owner.actor, agent, name="release", old="Tuesday", new="Monday")
    first.create("wrong", "The staging database may be dropped.")
    first.create("pnpm", "We moved to pnpm.", replaces="yarn")
    first.create("cache", "Clear the cache after a deploy.")
    second.create("cache", "Never clear the cache by hand.")
    for model, count in ((first, 6), (second, 9), (third, 10)):
        for number in range(count):
            model.create(f"note-{model.caller.user_id}-{number}")

    page = visit(owner, "/review/")
    keys = page.keyboard
    expect(page.locator("#queue-count")).to_have_text("30")
    expect(focused(page)).to_have_accessible_name("Proposal of first for release")
    keys.press("y")
    expect(page.get_by_role("dialog")).to_contain_text("changed since it was proposed")
    keys.press("Enter")  # Go on editing.
    page.get_by_label("Body").fill("We ship on Monday and Friday.\nTag it first.")
    keys.press("Control+s")

    expect(focused(page)).to_have_accessible_name("Proposal of first for wrong")
    keys.press("r")
    expect(page.get_by_label("Reason")).to_be_focused()
    keys.type("It holds the only copy of the fixtures")
    keys.press("Enter")

    expect(focused(page)).to_have_accessible_name("Proposal of first for pnpm")
    expect(focused(page)).to_contain_text("It replaces yarn")
    keys.press("y")
    expect(focused(page)).to_contain_text("second also has a proposal for this name")
    keys.press("y")
    expect(focused(page)).to_have_accessible_name("Proposal of second for cache")
    keys.press("r")
    expect(page.get_by_label("Reason")).to_be_focused()
    keys.press("Enter")
    expect(focused(page)).to_contain_text("note-")
    for key in "y" * 15:  # Without waiting for a reply.
        keys.press(key)
    expect(page.locator(".verdict")).to_have_count(20, timeout=60_000)
    expect(page.locator("#queue-count")).to_have_text("10")
    keys.press("Shift+Tab")
    expect(page.get_by_role("button", name="Approve session").last).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_text("Approved 10 proposals.")).to_be_visible()
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    live = dict(agent.memories.filter(deleted_at=None).values_list("name", "body"))
    assert live["release"].startswith("We ship on Monday and Friday.")
    assert (live["cache"], "wrong" in live) == ("Clear the cache after a deploy.", False)
    assert ("pnpm" in live, "yarn" in live) == (True, False)
    assert Proposal.objects.filter(state="approved").count() == 28
    assert "wrong: It holds the only copy of the fixtures" in first.load()


def test_the_share_form_ticks_review_first_and_the_tab_switches_it(owner, agent, visit):
    page = visit(owner, "/agents/owner/backend/sharing/")
    expect(page.get_by_label("Review first")).to_be_checked()
    page.get_by_role("button", name="Share", exact=True).click()
    expect(page.get_by_role("heading", name="Review first is on")).to_be_visible()
    page.get_by_role("button", name="Switch off").click()
    expect(page.get_by_role("heading", name="Review first is off")).to_be_visible()
