from playwright.sync_api import expect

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
