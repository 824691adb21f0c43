"""Double clicks, reloads and stale pages."""

import pytest
from playwright.sync_api import expect

from onmyradar.agents import prompts
from onmyradar.memories import reading, trash
from onmyradar.radars import blips, radars
from onmyradar.radars.models import Blip, Radar
from onmyradar.review import redaction
from onmyradar.sharing import grants, teams
from tests.browser.steps import body, confirmed, pane, press
from tests.support import build

AGENT = "/agents/owner/backend/"
with_and_without_javascript = pytest.mark.parametrize("javascript", [True, False])


def centre_of(button):
    box = button.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@with_and_without_javascript
def test_a_double_click_makes_one(server, owner, visit, javascript):
    page = visit(owner, "/radars/", java_script_enabled=javascript)
    page.get_by_label("Name").fill("Team")
    page.mouse.dblclick(*centre_of(page.get_by_role("button", name="Create radar")), delay=10)
    confirmed(page, "Created Team.")
    assert Radar.objects.count() == 1


def test_the_second_reply_to_a_double_click_does_not_load_the_result_again(server, owner, visit):
    page = visit(owner, "/radars/")
    loads = []

    def stay(route):
        loads.append(route.request.url)
        route.fulfill(status=204)  # Keeps the form's page, as a slow result would.

    page.route("**/members/", stay)
    page.evaluate(
        "addEventListener('htmx:beforeOnLoad', "
        "() => setTimeout(() => document.body.dataset.replies += 1))"
    )
    page.evaluate("document.body.dataset.replies = ''")
    page.get_by_label("Name").fill("Team")
    button = page.get_by_role("button", name="Create radar")
    page.mouse.move(*centre_of(button))
    for count in (1, 2):  # A quick server answers between the two halves.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("body")).to_have_attribute("data-replies", "1" * count)
    page.evaluate("fetch('/healthz')")
    assert len(loads) == 1
    with page.expect_request("**/members/"):  # A later click is meant.
        button.click()


@with_and_without_javascript
def test_the_card_that_slides_under_the_pointer_is_not_reverted(
    server, owner, agent, bot, visit, javascript
):
    for name in "abc":
        build.memory(bot, agent, name)
    page = visit(owner, f"{AGENT}review/", java_script_enabled=javascript)
    # Holds the page at the moment after the swap, however slow this machine is.
    devtools = page.context.new_cdp_session(page)
    devtools.send("Animation.enable")
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    place = centre_of(page.get_by_role("button", name="Revert").first)
    page.mouse.click(*place)
    confirmed(page, "Reverted c.")
    slid = centre_of(page.get_by_role("button", name="Revert").first) == place
    assert slid != javascript  # With it, the reverted card stays where it was.
    page.mouse.click(*place)
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
    press(page.get_by_role("article", name="a", exact=True), "Keep")
    confirmed(page, "Kept 1 change.")
    assert sorted(map(str, reading.memories_in(agent))) == ["a", "b"]


def test_the_same_bulk_action_can_be_done_again(server, owner, agent, visit):
    build.memory(owner.actor, agent)
    page = visit(owner, f"{AGENT}memory/")
    for action in ("Pin", "Unpin", "Pin"):
        page.get_by_label("Select note").check()
        press(page.locator("#bulk"), action)
        confirmed(page, f"{action}ned note.")
        expect(page.locator("#rows .pin")).to_have_count(1 if action == "Pin" else 0)
    assert reading.memories_in(agent).get().pinned


def test_delete_asks_its_own_question_beside_a_draft(server, owner, visit):
    radar = radars.create(owner.actor, name="Team")
    blips.post(owner.actor, radar.pk, body="Posted")
    page = visit(owner, f"/radars/{radar.pk}/")
    page.get_by_label("New blip").fill("Draft")
    dialog = page.get_by_role("dialog")
    for last_answer in ("Go on editing", "Discard"):
        assert Blip.objects.exists()
        press(page, "Delete")
        expect(dialog).to_contain_text("It goes for every member")
        press(dialog, "Delete blip")
        expect(dialog).to_contain_text("Discard your changes?")
        press(dialog, last_answer)
    confirmed(page, "Blip deleted.")


@with_and_without_javascript
def test_an_import_s_result_can_be_reloaded(server, owner, visit, javascript):
    page = visit(owner, "/agents/_import/", java_script_enabled=javascript)
    page.get_by_label("Markdown files").set_input_files(
        {"name": "a.md", "mimeType": "text/plain", "buffer": b"Text"}
    )
    page.get_by_label("Into agent").fill("notes")
    press(page, "Preview")
    press(pane(page), "Import")
    expect(pane(page)).to_contain_text("Imported into the new agent")
    if not javascript:  # The reply to the form then gives way to a page of its own.
        expect(page.locator("[data-result-address]")).to_have_count(0)
    page.wait_for_load_state()
    assert page.reload().request.method == "GET"
    expect(pane(page)).to_contain_text("1 file: 1 created")


def test_an_invitation_and_an_editor_that_the_owner_overtakes(
    server, owner, teammate, agent, visit
):
    grant = grants.invite(
        owner.actor, agent, username="teammate", prompt_access="edit", memory_access="none"
    )
    page = visit(teammate, f"/inbox/invitations/{grant.pk}/")
    prompts.save(owner.actor, agent, body="Second", base=1)
    press(page, "Accept")
    expect(pane(page)).to_contain_text("has changed the offer")
    press(page, "Accept")
    press(page, "Edit")
    body(page).fill("Mine")
    prompts.save(owner.actor, agent, body="Third", base=2)
    press(page, "Save as r3")
    expect(page.get_by_role("dialog")).to_contain_text("This prompt changed while you were editing")
    press(page, "Update and keep mine")
    confirmed(page, "Updated, and saved as r4.")
    assert prompts.get(teammate.actor, agent).body == "Mine"


def test_an_editor_left_open_over_a_redaction(server, owner, agent, visit):
    memory = build.memory(owner.actor, agent, body="The pin is 47114711.")
    page = visit(owner, f"{AGENT}memory/note/edit/")
    redaction.redact(owner.actor, agent, string="47114711", keys=[f"memory{memory.pk}"])
    press(page, "Save as r2")
    expect(pane(page)).to_contain_text("Line 1 of the body holds text that was redacted")
    page.goto(f"{server.url}{AGENT}review/redact/")
    press(page, "Lift")
    page.get_by_role("dialog").get_by_role("button", name="Lift").click()
    confirmed(page, "Lifted. That text can be written again.")
    assert build.memory(owner.actor, agent, "again", body="47114711").body == "47114711"


def test_a_double_click_asks_once_and_the_answer_sends_the_buttons_value(
    server, owner, agent, visit
):
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="view")
    page = visit(owner, f"{AGENT}sharing/")
    revoke = page.get_by_role("button", name="Revoke")
    page.mouse.dblclick(*centre_of(revoke))
    press(page.get_by_role("dialog"), "Cancel")
    # Whether the button gets the focus back from the dialog depends on timing. Here it never does.
    revoke.evaluate("button => { button.blur(); button.form.requestSubmit(button); }")
    press(page.get_by_role("dialog"), "Revoke")
    confirmed(page, "No longer shared with everyone.")
    assert not agent.team_shares.exists()


def test_erase_now_asks_first_and_a_stale_page_erases_nothing(server, owner, agent, visit):
    restored, _ = (build.memory(owner.actor, agent, name) for name in ("a", "b"))
    trash.delete(owner.actor, agent, names=["a", "b"])
    page = visit(owner, f"{AGENT}memory/_deleted/")
    trash.restore(owner.actor, agent, memory_id=restored.pk)
    for row, reply in ((0, "It may have been restored already."), (1, "Erased b.")):
        pane(page).get_by_role("button", name="Erase now").nth(row).press("Enter")
        page.get_by_role("dialog").get_by_role("button", name="Erase now").click()
        expect(page.get_by_text(reply)).to_be_visible()
    assert list(agent.memories.all()) == [restored]
