"""Keys and clicks that come before the reply to the last one, with 500 ms of latency."""

import pytest
from playwright.sync_api import expect

from onmyradar.memories import reading
from onmyradar.review import changes
from tests.browser.steps import body, confirmed, pane, rows
from tests.support import build

TAB = "/agents/owner/backend/memory/?sort=name"


@pytest.fixture
def slowly(server, owner, agent, bot, visit):
    for name in ("ant", "bee", "cat", "dog"):
        build.memory(bot, agent, name)

    def open_page(address):
        page = visit(owner, address)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        conditions = {
            "offline": False,
            "latency": 500,
            "downloadThroughput": -1,
            "uploadThroughput": -1,
        }
        devtools.send("Network.emulateNetworkConditions", conditions)
        return page

    return open_page


def keys(page, pressed):
    for key in pressed.split():
        page.keyboard.press(key)


def posts_of(page):
    sent = []
    page.on(
        "request",
        lambda request: request.method == "POST" and sent.append(request.url.split("/")[-2]),
    )
    return sent


def test_edit_takes_the_marked_row_and_what_is_typed_ahead_is_text(slowly, agent):
    page = slowly(TAB.replace("?", "ant/?"))
    keys(page, "j j")
    assert page.locator("#rows [aria-current] .name").inner_text() == "cat"
    keys(page, "e u p x Backspace Enter Control+s")
    confirmed(page, "Saved as r2.")
    assert list(reading.memories_in(agent).filter(revision=2).values_list("name", "body")) == [
        ("cat", "up\nBody of cat.")
    ]
    assert not reading.memories_in(agent).filter(pinned=True)


def test_each_action_key_is_sent_once_and_in_turn(slowly, agent):
    page = slowly(TAB)
    sent = posts_of(page)
    keys(page, "j p j # # z z")
    confirmed(page, "Restored bee.")
    assert len(sent) == 5
    assert dict(reading.memories_in(agent).values_list("name", "pinned")) == {
        "ant": 1,
        "bee": 0,
        "cat": 0,
        "dog": 0,
    }


def test_a_search_and_a_click_are_waited_for_too(slowly, agent):
    page = slowly(TAB)
    keys(page, "/ c a t ArrowDown p")
    confirmed(page, "Pinned cat.")
    page.get_by_label("Search memory").fill("")
    expect(rows(page)).to_have_count(4)
    rows(page).first.click()
    keys(page, "p")
    rows(page).last.click()
    keys(page, "e")
    expect(pane(page).locator("[data-editor] .name").first).to_have_text("dog")
    assert sorted(map(str, reading.memories_in(agent).filter(pinned=True))) == ["ant", "cat"]


def test_enter_completes_the_name_that_was_typed(slowly):
    page = slowly(TAB.replace("?", "ant/edit/?"))
    body(page).fill("[[")
    expect(page.locator("#completions li")).to_have_count(4)
    keys(page, "d o Enter")
    expect(body(page)).to_have_value("[[dog]]")


def test_keys_meant_for_a_row_that_never_came_act_on_nothing(slowly, agent):
    page = slowly(TAB.replace("?", "ant/?"))
    held = []
    page.route("**/bee/*", lambda route: held.append(route))
    sent = posts_of(page)
    keys(page, "j #")
    expect(page.locator("#rows [aria-current] .name")).to_have_text("bee")
    page.evaluate("fetch('/healthz')")
    held[0].abort()
    confirmed(page, "cannot be reached")
    expect(page.locator("#rows [aria-current] .name")).to_have_text("ant")
    expect(page.locator("#rows a", has_text="ant")).to_be_focused()
    assert sent == []


def test_in_review_undo_and_an_editor_wait_for_their_card(slowly, owner, agent):
    page = slowly("/review/")
    keys(page, "y y z e y r Control+s")
    confirmed(page, "Saved cat as r2.")
    assert reading.memories_in(agent).get(name="cat").body == "yrBody of cat."
    assert (reading.memories_in(agent).count(), changes.waiting(owner.actor).count()) == (4, 2)
