from playwright.sync_api import expect

from onmyradar.memories import writing
from onmyradar.memories.models import Memory
from tests.browser.steps import confirmed, pane, press
from tests.support import build


def test_guard_a_command_after_trying_it(server, owner, agent, bot, visit, serious_faults):
    build.memory(owner.actor, agent, when="rebuild the stack")
    page = visit(owner, "/agents/owner/backend/memory/note/")
    press(page, "Stop first…")
    commands = page.get_by_label("Commands that it guards")
    commands.fill("git status")
    press(page, "Save")
    expect(pane(page)).to_contain_text("It is an everyday command")
    commands.fill("docker compose down -v")
    for line, verdict in [("docker compose down", "Passes"), ("docker-compose down -v", "Stopped")]:
        page.get_by_label("Try a command").fill(line)
        page.keyboard.press("Enter")
        expect(page.locator("#verdict")).to_contain_text(verdict)
        expect(page.get_by_label("Try a command")).to_be_focused()
    assert serious_faults(page) == []
    assert Memory.objects.get().guarded_commands == ""

    writing.append(bot, agent, name="note", body="Written meanwhile")
    press(page, "Save")
    expect(pane(page)).to_contain_text("r2 was saved meanwhile")
    press(page, "Save")
    confirmed(page, "Stop first guards 1 command.")
    expect(pane(page)).to_contain_text("before they run docker compose down -v")

    press(page, "Stop first…")
    page.get_by_role("checkbox", name="Stop first").uncheck()
    press(page, "Save")
    confirmed(page, "Stop first is off.")
    assert Memory.objects.get().guarded_commands == ""
