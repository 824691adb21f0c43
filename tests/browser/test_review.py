from playwright.sync_api import expect

from onmyradar.accounts import users
from onmyradar.demo import build as demo
from onmyradar.memories import reading
from tests.browser.steps import body, confirmed, pane, press
from tests.support import build, mcp
from tests.support.credentials import TOKEN

AGENT = "/agents/owner/backend/"


def test_undo_a_session_around_a_later_edit(server, token, owner, agent, visit):
    for name in ("updated", "appended", "forgotten", "mine"):
        build.memory(owner.actor, agent, name)
    build.brief(owner.actor, agent)
    with mcp.connect(server, token) as client:
        client.load(agent)
        client.call(
            "agent_remember",
            action="create",
            name="created",
            type="user",
            description="New",
            body="Wrong",
        )
        for name in ("updated", "mine"):
            client.call("agent_remember", action="update", name=name, revision=1, body="Wrong")
        client.call("agent_remember", action="append", name="appended", body="Wrong")
        client.call("agent_forget", name="forgotten", reason="Not needed")
        client.call("save_agent_brief", name="deploy", revision=1, body="Wrong")

        page = visit(owner, f"{AGENT}memory/mine/edit/")
        body(page).fill("Put right by hand.")
        press(page, "Save as r3")
        confirmed(page, "Saved as r3.")
        expect(page.locator("#queue-count")).to_have_text("6")
        page.get_by_role("navigation", name="Agent").get_by_role("link", name="Review").click()
        expect(page.locator(".edit")).to_have_count(6)
        expect(page.locator(".stands-out")).to_contain_text("deploy")
        press(page, "Undo this session")
        expect(
            page.get_by_role("region", name="Will be taken back").get_by_role("listitem")
        ).to_have_count(5)
        assert agent.briefs.get().body == "Wrong"
        press(page, "Undo session")
        left = page.get_by_role("region", name="Left as it is", exact=True)
        expect(left).to_contain_text("mine")
        expect(left).to_contain_text("changed since, by owner (r3)")
        # The change that could not be taken back still waits.
        expect(page.locator("#review-count")).to_have_text("1")

        restored = {name: f"Body of {name}." for name in ("updated", "appended", "forgotten")}
        assert dict(reading.memories_in(agent).values_list("name", "body")) == restored | {
            "mine": "Put right by hand."
        }
        assert agent.briefs.get().body == "Body of deploy."
        reply = client.attempt("agent_remember", action="append", name="mine", body="Again")
        assert (reply.is_error, "undid this session" in reply.text) == (True, True)


def test_keep_revert_merge_and_dismiss_in_the_demo(server, visit):
    demo.create()
    page = visit(users.get_active("demo"), "/agents/demo/backend/review/")
    press(page.get_by_role("article", name="postcodes-are-text"), "Revert")
    confirmed(page, "Reverted postcodes-are-text. Out of Recently deleted")
    press(page.get_by_role("article", name="testing"), "Keep")
    expect(page.locator("#review-count")).to_have_text("3")
    press(page, "Keep all that is live")
    expect(page.locator(".verdict")).to_have_count(0)
    press(page.get_by_role("article", name="never-edit-released-migrations"), "Keep")
    expect(page.locator(".verdict")).to_have_text("Approved")
    page.reload()
    press(page, "Check health")
    press(page, "Merge…")
    press(page, "Merge")
    confirmed(page, "Merged into staging-resets-sunday.")
    press(page.get_by_role("form", name="Broken links").get_by_role("listitem").first, "Dismiss")
    confirmed(page, "Dismissed 1 finding")
    press(page, "carrier-onboarding")
    press(page, "Clear the mark")
    confirmed(page, "no longer marked suspect")


def test_override_the_guard_then_redact(server, owner, agent, visit):
    build.memory(owner.actor, agent)
    page = visit(owner, f"{AGENT}memory/note/edit/")
    body(page).fill(f"Use {TOKEN}")
    press(page, "Save as r2")
    expect(pane(page)).to_contain_text("holds a GitHub token on line 1")
    page.get_by_label("Save it anyway").check()
    press(page, "Save as r2")
    confirmed(page, "Saved as r2.")
    press(page, "History")
    press(page, "Redact…")
    page.get_by_label("Text to erase").fill(TOKEN)
    press(page, "Find it")
    press(page, "Erase for good")
    expect(pane(page)).to_contain_text("Backups and exports made before now still hold it")
    assert TOKEN not in page.content() + page.url
    assert reading.get(owner.actor, agent, "note").body == "Use REDACTED"
