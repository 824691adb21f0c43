from playwright.sync_api import expect

from tests.browser.steps import body, confirmed, pane, press


def test_form_a_squad_write_a_layer_and_see_the_cascade(server, owner, agent, visit):
    page = visit(owner, "/squads/")
    page.get_by_label("Name").fill("acme")
    press(page, "Create company")
    page.get_by_label("Squad name").fill("research")
    press(page, "Add squad")
    press(page, "Add agent")
    confirmed(page, "owner/backend is in the squad, as worker.")
    for layer, text in [("goals", "A goal.\n\n" * 400), ("feedback", "Good.")]:
        press(page.locator(".cascade"), layer)
        press(page, "Write it")
        body(page).fill(text)
        press(page, "Save as r1")
        confirmed(page, "Saved as r1.")
        press(pane(page), "acme/research")
    fates = page.locator(".cascade .badge")
    expect(fates).to_have_text(
        ["empty", "empty", "loads", "empty", "empty", "loads", "not for a worker", "empty"]
    )
    page.get_by_label("Budget").fill("2000")
    page.keyboard.press("Enter")
    expect(fates).to_have_text(
        ["empty", "empty", "cut", "empty", "empty", "dropped", "not for a worker", "empty"]
    )
