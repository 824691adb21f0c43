from playwright.sync_api import expect

from onmyradar.agents import agents
from tests.browser.steps import confirmed, pane, press
from tests.support import build

NAMES = ["api", "billing", "docs", "infra", "mobile", "web"]


def test_a_lead_shares_six_agents_and_a_newcomer_finds_them_on_their_first_page(admin, visit):
    for name in NAMES:
        agents.create(admin.actor, name=name)
    page = visit(admin, "/agents/")
    page.context.expose_function("noteAction", lambda: actions.append(1))
    page.context.add_init_script(
        "for (const type of ['click', 'keydown']) addEventListener(type, () => noteAction())"
    )
    actions = []
    page.reload()
    press(page, "Share…")
    for name in NAMES:
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("Access", exact=True).press("E")
    expect(page.get_by_label("Memory access")).to_have_value("edit")
    press(page, "Share")
    confirmed(page, "Shared 6 agents with everyone.")
    assert 6 < len(actions) < 20

    press(page, "People")
    page.get_by_role("spinbutton", name="People").fill("12")
    press(page, "Create link")
    newcomer = visit(None, page.locator(".snippet pre").inner_text())
    newcomer.get_by_label("Username").fill("newcomer")
    newcomer.get_by_label("Password").fill(build.PASSWORD)
    press(newcomer, "Create account")
    expect(pane(newcomer)).to_contain_text("Shared with you")
    expect(pane(newcomer).locator("a.cover")).to_have_text([f"admin/{name}" for name in NAMES])
    press(pane(newcomer), "admin/api")
    expect(newcomer.get_by_role("link", name="New memory").first).to_be_visible()


def test_deactivating_lists_what_others_use_and_hands_it_over(admin, teammate, agent, visit):
    build.share(agent, teammate, "view", "view")
    page = visit(admin, "/people/")
    press(page, "Deactivate…")
    page.get_by_label("New owner of the agent owner/backend").select_option("teammate")
    press(page, "Deactivate")
    confirmed(page, "Deactivated owner. teammate now owns backend.")
    theirs = visit(teammate, "/agents/owner/backend/sharing/")
    expect(theirs.get_by_role("heading", name="Share with a team")).to_be_visible()
