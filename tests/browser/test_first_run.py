import json
import re
import shlex
import tomllib

from playwright.sync_api import expect

from tests.browser.steps import body, confirmed, pane, press
from tests.support import mcp
from tests.support.server import Server, environment


def test_from_the_printed_link_to_an_agents_first_memory(browser, tmp_path):
    with Server(tmp_path, environment(tmp_path)) as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(re.search(r"http\S+/join/\S+", server.output)[0])
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password").fill("a-good-password")
        press(page, "Create account")
        press(pane(page), "New agent")
        page.get_by_label("Name").press_sequentially("My Backend")
        press(page, "Create agent")
        press(page, "Write the prompt")
        body(page).fill("You work on the API.")
        press(page, "Save as r2")
        confirmed(page, "Saved as r2.")

        press(page, "Connect")
        press(page, "Create token")
        expect(pane(page)).to_contain_text("shown only now")
        assert page.locator("#commands pre").text_content() == f"onmyradar init {server.url}"
        snippets = page.locator("#server pre").all_text_contents()
        claude, codex, cursor, gemini, copilot, vscode, _, token = snippets
        instructions, hook, *_ = page.locator("#instructions pre").all_text_contents()
        assert json.loads(hook)["env"] == {"ONMYRADAR_URL": server.url, "ONMYRADAR_TOKEN": token}
        url, headers = f"{server.url}/mcp", {"Authorization": f"Bearer {token}"}
        assert shlex.split(claude)[-3:] == [url, "--header", f"Authorization: Bearer {token}"]
        assert tomllib.loads(codex)["mcp_servers"]["onmyradar"] == {
            "url": url,
            "http_headers": headers,
            "default_tools_approval_mode": "approve",
            "omit_tools_from": ["deferred", "code_mode"],
        }
        assert json.loads(vscode)["servers"]["onmyradar"] == {
            "type": "http",
            "url": url,
            "headers": headers,
        }
        assert json.loads(gemini)["mcpServers"]["onmyradar"] == {
            "httpUrl": url,
            "headers": headers,
            "trust": True,
        }
        assert json.loads(cursor)["mcpServers"]["onmyradar"] == {"url": url, "headers": headers}
        assert json.loads(copilot)["mcpServers"]["onmyradar"]["headers"] == headers
        assert "`ada/my-backend`" in instructions

        with mcp.connect(server, token) as client:
            assert "You work on the API." in client.load("ada/my-backend")
            client.call(
                "agent_remember",
                action="create",
                name="ports",
                type="project",
                description="Ports",
                body="80",
            )
        page.reload()
        expect(pane(page)).to_contain_text("last used")
        expect(pane(page)).not_to_contain_text(token)
        page.locator("#sidebar").get_by_role("link", name="my-backend").click()
        expect(page.locator("#rows")).to_contain_text("agent · Claude Code")
