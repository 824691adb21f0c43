import pytest

from onmyradar.accounts import tokens
from onmyradar.memories import trash, writing
from tests.support import build

BODY = "# Title\n\nSee [[note]], [[gone]] and https://example.com.\n\n"
BODY += "| a | b |\n|-|-|\n| 1 | 2 |\n\n```python\nx = 'y'  # z\n```"
MEMORY = ["", "note/", "note/edit/", "note/history/", "_new/", "_deleted/"]
AGENT = ["prompt/", "settings/", *(f"memory/{rest}" for rest in MEMORY)]
SCREENS = [
    "/agents/",
    "/agents/_new/",
    "/connect/",
    "/people/",
    "/account/",
    "/search/?q=note",
    "/no-such-page/",
]
SCREENS += [f"/agents/owner/backend/{rest}" for rest in AGENT]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_no_serious_axe_findings_and_no_sideways_scroll(
    server, owner, agent, bot, visit, serious_faults, scheme, width
):
    owner.is_admin = True
    owner.save()
    tokens.create(owner.actor)
    for type in ("feedback", "user", "reference"):
        build.memory(bot, agent, type.ljust(64, "x"), type=type, description="d" * 200)
    build.memory(bot, agent, "gone")
    trash.delete(bot, agent, names=["gone"], reason="Old")
    build.memory(bot, agent)
    writing.update(owner.actor, agent, name="note", base=1, body=BODY)
    page = visit(owner, "/agents/", color_scheme=scheme, viewport={"width": width, "height": 800})
    faults = []
    for address in SCREENS:
        page.goto(address)
        faults += serious_faults(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
    assert faults == []
