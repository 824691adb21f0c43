import socket

from playwright.sync_api import expect

from onmyradar.repositories import repositories
from tests.browser.steps import body, confirmed, pane, press, rows
from tests.support import build, mcp

TAB = "/agents/owner/backend/briefs/"


def test_an_agent_revises_a_brief_and_the_person_compares_and_restores(
    server, owner, agent, token, visit
):
    build.brief(owner.actor, agent, body="Use the blue pool.")
    with mcp.connect(server, token) as client:
        assert "- deploy (r1)" in client.load(agent)
        assert client.call("get_agent_brief", name="deploy").endswith("\nUse the blue pool.")
        client.call(
            "save_agent_brief",
            name="deploy",
            revision=1,
            body="Use the green pool.",
            note="Blue is retired",
        )
        page = visit(owner, TAB)
        rows(page).click()
        press(page, "History")
        expect(page.locator("#revisions li").first).to_contain_text("agent · Claude Code")
        expect(page.locator("#revisions li").first).to_contain_text("Blue is retired")
        expect(page.locator(".diff del")).to_have_text("blue")
        expect(page.locator(".diff ins")).to_have_text("green")
        press(page, "Restore as r3")
        confirmed(page, "Restored r1 as r3.")
        assert client.call("get_agent_brief", name="deploy").endswith("\nUse the blue pool.")


def test_the_meter_agrees_with_the_server_then_rename_and_delete(server, owner, agent, visit):
    at_limit = "语" * 5_000 + "😀" * 300 + "\n" * 184
    page = visit(owner, TAB)
    press(page, "New brief")
    pane(page).get_by_label("Name").fill("deploy")
    page.get_by_label("Description").fill("How to deploy")
    body(page).fill(at_limit + "x")
    expect(page.locator(".over")).to_have_text("16,385 / 16,384 bytes")
    press(page, "Add brief")
    expect(page.get_by_role("alert")).to_contain_text("16,385 bytes")
    expect(body(page)).to_have_value(at_limit + "x")
    body(page).fill(at_limit)
    expect(page.locator("[data-count-of=body]:not(.over)")).to_have_text("16,384 / 16,384 bytes")
    press(page, "Add brief")
    confirmed(page, "Added deploy.")

    dialog = page.get_by_role("dialog")
    page.get_by_label("More actions").click()
    press(page, "Rename…")
    expect(dialog).to_contain_text("Workspace files")
    dialog.get_by_label("Name").fill("release")
    press(dialog, "Rename")
    expect(rows(page)).to_have_text(["release"])
    page.get_by_label("More actions").click()
    press(page, "Delete…")
    dialog.get_by_label("Type its name").fill("deploy")
    press(dialog, "Delete brief")
    expect(dialog).to_contain_text("Type release to confirm.")
    dialog.get_by_label("Type its name").fill("release")
    press(dialog, "Delete brief")
    expect(rows(page)).to_have_count(0)


def test_the_server_checks_in_the_background_while_another_repository_hangs(
    server, admin, owner, agent, repo, token, visit
):
    build.brief(owner.actor, agent)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        location = f"https://127.0.0.1:{silent.getsockname()[1]}/app.git"
        hanging = repositories.register(admin.actor, location=location, branch="main")
        silent.settimeout(30)
        with silent.accept()[0], mcp.connect(server, token) as client:
            assert "- deploy (r1)" in client.load(agent)
            page = visit(admin, "/repositories/")
            expect(pane(page)).to_contain_text("checking…")
            page.get_by_label("URL or local path").fill(str(repo.path))
            press(page, "Register")
            page.get_by_label("Paths that it covers").fill("src")
            press(page, "Bind")
            expect(page.locator("#status")).to_contain_text("up to date")
    repo.commit("Change the API", "src/api.py")
    press(page, "Check now")
    expect(page.locator("#status")).to_contain_text("1 commit behind")
    page.goto(f"/repositories/{hanging.pk}/")
    expect(page.locator("#status")).to_contain_text("unable to access")

    page = visit(owner, f"{TAB}deploy/")
    page.get_by_text("Show 1 commit").click()
    expect(page.get_by_text("Change the API")).to_be_visible()
    press(page, "Mark as current")
    expect(page.locator("#freshness")).to_contain_text("up to date")
    expect(page.locator("#rows")).to_contain_text("up to date")


def test_link_write_rename_see_both_marks_mend_and_verify(
    server, admin, owner, agent, repo, token, visit, serious_faults
):
    admins = visit(admin, "/repositories/")
    admins.get_by_label("URL or local path").fill(str(repo.path))
    admins.get_by_label("Agent that works on it").select_option("owner/backend")
    press(admins, "Register")
    expect(admins.locator("#status")).to_contain_text("main at")
    with mcp.connect(server, token) as client:
        client.load(agent)
        client.call(
            "save_agent_brief", name="api", description="The API", body="It starts in `src/api.py`."
        )
        note = {
            "type": "project",
            "description": "Rate limit",
            "body": "The limit is in src/api.py.",
        }
        client.call("agent_remember", action="create", name="limit", **note)
        page = visit(owner, f"{TAB}api/")
        expect(page.locator("#freshness")).to_contain_text("covers src/api.py")

        repo.move("src/api.py", "src/server.py")
        press(admins, "Check now")
        expect(admins.locator("#status")).to_contain_text("drift")
        page.reload()
        expect(page.locator("#freshness")).to_contain_text("Missing from the branch: src/api.py")
        press(page, "Change paths")
        expect(page.get_by_label("Paths that it covers")).to_have_value("src/api.py")
        page.goto("/agents/owner/backend/memory/limit/")
        expect(page.locator("#rows")).to_contain_text("missing file")
        assert serious_faults(page) + serious_faults(admins) == []
        press(page, "Update path")
        expect(page.get_by_label("What changed").locator("ins")).to_contain_text("server")
        press(page, "Undo")
        expect(pane(page).locator(".prose")).to_have_text("The limit is in src/api.py.")
        press(page, "Update path")
        expect(pane(page).locator(".prose")).to_have_text("The limit is in src/server.py.")
        expect(page.locator("#rows")).not_to_contain_text("missing file")

        assert "Move src/api.py" in client.call("get_agent_brief", name="api")
        client.call(
            "save_agent_brief", name="api", old="api.py", new="server.py", verified_at=repo.head
        )
    page.goto(f"{TAB}api/")
    expect(page.locator("#freshness")).to_contain_text("up to date")
    expect(page.locator("#freshness")).to_contain_text("Verified by Claude Code for owner")
