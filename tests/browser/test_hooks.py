from playwright.sync_api import expect

from onmyradar.memories import stop_first
from tests.hooks.test_answers import FACT, PROMPT
from tests.support import build


def test_try_a_prompt_by_keyboard(visit, owner, agent):
    build.memory(
        owner.actor, agent, name="retries", description="Invoice export retries", body=FACT
    )
    page = visit(owner, "/agents/owner/backend/memory/")
    for prompt, shown in (
        (PROMPT, "What a hook adds to this prompt"),
        ("thanks", "nothing arrives"),
    ) * 2:
        page.get_by_label("Try a prompt").fill(prompt)
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
        expect(page.get_by_label("Try a prompt")).to_be_focused()
    assert page.url.endswith("/memory/")


def test_try_a_command_an_error_and_a_path(visit, owner, agent):
    body = (
        'Never run `docker compose down -v`. Then `db/seed.sql` gives "relation tenants is gone".'
    )
    build.memory(owner.actor, agent, name="volume", body=body)
    stop_first.set_commands(owner.actor, agent, name="volume", commands="docker compose down -v")
    page = visit(owner, "/agents/owner/backend/memory/")
    for moment, text, shown in (
        ("A command", "git status", "an everyday command"),
        (
            "An error",
            "psql: ERROR\nrelation tenants is gone",
            "It quotes “relation tenants is gone”",
        ),
        ("A path", "db/seed.sql", "It names db/seed.sql"),
        ("A path", "/", "Give the path of a file"),
        ("A command", "docker compose down -v", "Stopped once by volume"),
    ):
        page.get_by_label("What it is").select_option(label=moment)
        page.get_by_label("Try a prompt").fill(text)
        page.get_by_role("button", name="Show what arrives").click()
        expect(page.get_by_text(shown)).to_be_visible()
