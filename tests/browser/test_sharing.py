from playwright.sync_api import expect

from onmyradar.accounts import tokens
from onmyradar.briefs import brief_writing
from tests.browser.steps import body, confirmed, pane, press
from tests.support import build, mcp

AGENT = "/agents/owner/backend/"


def test_share_accept_revise_review_and_update(server, owner, teammate, agent, visit):
    build.brief(owner.actor, agent)
    for base in (1, 2):
        brief_writing.revise(
            owner.actor, agent, name="deploy", base=base, body=f"Use pool {base + 1}."
        )
    owners = visit(owner, f"{AGENT}sharing/")
    owners.get_by_label("Username").fill("teammate")
    press(owners, "Invite")
    confirmed(owners, "Invited teammate.")

    theirs = visit(teammate, "/agents/")
    theirs.get_by_role("link", name="Inbox 1").click()
    press(theirs, "owner invited you to owner/backend")
    expect(pane(theirs)).to_contain_text("You work on the API.")
    expect(pane(theirs)).to_contain_text("Use pool 3.")
    press(theirs, "Accept")
    confirmed(theirs, "You can now load owner/backend.")

    owners.goto(f"{AGENT}briefs/deploy/")
    for number in (4, 5):
        press(owners, "Edit")
        body(owners).fill(f"Use pool {number}.")
        press(owners, f"Save as r{number}")
        confirmed(owners, f"Saved as r{number}.")

    with mcp.connect(server, tokens.create(teammate.actor)) as client:
        press(theirs, "Briefs")
        expect(theirs.locator("#rows")).to_contain_text("r5 is newer")
        assert "- deploy (r3)" in client.load(agent)
        assert client.call("get_agent_brief", name="deploy").endswith("Use pool 3.")
        press(theirs, "Review briefs")
        expect(theirs.locator(".diff del")).to_have_text("3")
        expect(theirs.locator(".diff ins")).to_have_text("5")
        press(theirs, "Update")
        confirmed(theirs, "Updated.")
        expect(theirs.get_by_text("is newer")).to_have_count(0)
        assert client.call("get_agent_brief", name="deploy").endswith("Use pool 5.")
        assert "- deploy (r5)" in client.load(agent)

    owners.goto(f"{AGENT}sharing/")
    press(owners, "Revoke")
    press(owners.get_by_role("dialog"), "Revoke")
    confirmed(owners, "teammate no longer has access.")
    assert theirs.reload().status == 404


def test_copy_a_memory_to_a_radar_where_another_member_reads_it(
    server, owner, teammate, agent, visit
):
    build.memory(owner.actor, agent, body="Staging resets on Sunday.")
    page = visit(owner, "/radars/")
    page.get_by_label("Name").fill("Team")
    press(page, "Create radar")
    page.get_by_label("Username").fill("teammate")
    press(page, "Add member")
    confirmed(page, "Added teammate.")
    page.goto(f"{AGENT}memory/note/")
    press(page, "Copy to a radar…")
    expect(pane(page)).to_contain_text("read by owner, teammate")
    body(page).fill(f"{body(page).input_value()} @teammate #staging")
    press(page, "Post blip")
    confirmed(page, "Copied to Team.")

    theirs = visit(teammate, "/inbox/")
    press(theirs, "owner mentioned you on Team")
    expect(theirs.locator(".blip")).to_contain_text("Staging resets on Sunday.")
    expect(theirs.locator(".blip")).to_contain_text("Copied from owner/backend · note (r1)")
    press(theirs, "All blips")
    theirs.get_by_label("New blip").fill("Noted.")
    press(theirs, "Post")
    expect(theirs.locator(".blip")).to_have_count(2)
    press(theirs.locator(".blip"), "#staging")
    expect(theirs.locator(".blip")).to_have_count(1)
