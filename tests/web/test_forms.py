"""A refused form shows every wrong field at once, and keeps what was typed."""

import re

import pytest

from tests.support import build

AGENT = "/agents/owner/backend/"
TOO_LONG = "x" * 501


@pytest.mark.parametrize(
    ("address", "right", "wrong"),
    [
        ("/agents/_new/", {}, {"name": "Not Valid", "description": TOO_LONG}),
        (
            f"{AGENT}memory/_new/",
            {"type": "user"},
            {"name": "Not Valid", "description": "", "note": TOO_LONG},
        ),
        (
            f"{AGENT}memory/note/edit/",
            {"type": "user", "base": 1},
            {"description": TOO_LONG, "note": TOO_LONG},
        ),
        (
            f"{AGENT}briefs/_new/",
            {},
            {"name": "Not Valid", "description": "", "body": "x" * 16_385},
        ),
        ("/account/", {}, {"current": "", "password": ""}),
    ],
)
def test_every_wrong_field_is_shown(web, owner, agent, address, right, wrong):
    build.memory(owner.actor, agent)
    page = web.post(address, right | wrong)
    assert page.status_code == 422
    assert set(re.findall(r'id="error-(\w+)"', page.text)) == set(wrong)
    assert set(re.findall(r'name="(\w+)" aria-invalid', page.text)) == set(wrong)
    assert all(typed in page.text for typed in wrong.values())


@pytest.mark.parametrize("path", ["/review/", "/agents/owner/backend/review/revert/"])
def test_more_ids_than_any_page_sends_are_refused(web, agent, path):
    response = web.post(path, {"changes": " ".join(map(str, range(20_000)))})
    assert (response.status_code, b"at most" in response.content) == (400, True)
