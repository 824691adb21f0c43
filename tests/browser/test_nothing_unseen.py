"""Folders, radars and companies say what will happen, and what did not."""

import zipfile

import pytest
from playwright.sync_api import expect

from onmyradar.accounts import users
from onmyradar.agents import agents
from onmyradar.radars import radars
from onmyradar.squads import companies
from tests.browser.steps import confirmed, pane, press, rows
from tests.support import build


@pytest.fixture
def radar(server, owner, teammate):
    radar = radars.create(owner.actor, name="Team")
    radars.add_member(owner.actor, radar.pk, username="teammate")
    return radar


@pytest.fixture
def squad(server, owner, teammate, agent):
    company = companies.create(owner.actor, name="acme")
    companies.add_member(owner.actor, company.pk, username="teammate")
    squad = companies.create_squad(owner.actor, company.pk, name="research")
    companies.seat(owner.actor, agent, squad, role="lead")
    companies.seat(
        teammate.actor, agents.create(teammate.actor, name="scout"), squad, role="worker"
    )
    return squad


def open_file(visit, admin):
    page = visit(admin, "/folders/")
    press(page, "my-app")
    rows(page).first.click()
    return page


def test_delete_spares_text_that_was_added_on_disk(server, admin, visit):
    path = build.claude_project(server.home, "my_app") / "ports.md"
    path.write_text("Seen\n")
    page = open_file(visit, admin)
    text = page.get_by_label("Text", exact=True)
    expect(text).to_have_value("Seen\n")
    path.write_text("Seen\nAdded\n")
    press(pane(page), "Delete")
    press(page.get_by_role("dialog"), "Delete file")
    expect(pane(page)).to_contain_text("ports.md was not deleted")
    expect(text).to_have_value("Seen\nAdded\n")
    expect(page.get_by_text("modified")).to_be_hidden()
    assert path.read_text() == "Seen\nAdded\n"
    press(pane(page), "Delete")
    press(page.get_by_role("dialog"), "Delete file")
    confirmed(page, "Deleted ports.md.")
    assert not path.exists()


def test_a_guessed_encoding_is_named_and_kept(server, admin, visit):
    turkish = "Dağıtımdan önce testleri çalıştır.\nİşlem başarısız olursa değişikliği geri al.\n"
    path = build.claude_project(server.home, "my_app") / "kurallar.md"
    path.write_bytes(turkish.encode("cp1254"))
    page = open_file(visit, admin)
    text = page.get_by_label("Text", exact=True)
    expect(text).to_have_value(turkish)
    expect(pane(page)).to_contain_text("read as cp1254, which is a guess")
    text.fill(f"{turkish}ş →")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cannot hold")
    expect(text).to_have_value(f"{turkish}ş →")
    text.fill(f"{turkish}ş")
    press(page, "Save")
    confirmed(page, "Saved kurallar.md.")
    assert path.read_bytes() == f"{turkish}ş".encode("cp1254")


def test_rename_a_radar_remove_a_member_and_mention_them(owner, radar, visit):
    page = visit(owner, f"/radars/{radar.pk}/members/")
    page.get_by_label("Radar name").fill("Backend")
    press(page, "Rename")
    expect(pane(page).locator("h1")).to_contain_text("Backend")
    press(page, "Remove")
    expect(page.get_by_role("dialog")).to_contain_text(
        "teammate loses access at once. Their blips stay."
    )
    press(page.get_by_role("dialog"), "Remove member")
    confirmed(page, "Removed teammate.")
    press(page, "All blips")
    page.get_by_label("New blip").fill("Hello @teammate")
    press(page, "Post")
    confirmed(page, "Not notified, because not on this radar: @teammate.")


def test_unseating_asks_first_and_names_the_agents(owner, squad, visit):
    page = visit(owner, f"/squads/{squad.company_id}/")
    dialog = page.get_by_role("dialog")
    press(page, "Remove")
    expect(dialog.locator("[data-question]")).to_have_text(
        "teammate loses access at once. teammate/scout leaves research."
    )
    assert squad.seats.count() == 2
    press(dialog, "Remove member")
    confirmed(page, "Removed teammate.")
    page.goto(f"/squads/{squad.company_id}/research/")
    press(page, "Remove")
    expect(dialog).to_contain_text("owner/backend stops loading")
    assert squad.seats.count() == 1
    press(dialog, "Remove agent")
    confirmed(page, "owner/backend has left the squad.")


def test_a_companys_export_names_the_agents_left_out(owner, squad, visit, serious_faults):
    page = visit(owner, f"/squads/{squad.company_id}/")
    press(page, "Export")
    expect(pane(page)).to_contain_text("teammate/scout is not shared with you, and was left out.")
    assert serious_faults(page) == []
    with page.expect_download() as download:
        press(page, "Download zip")
    assert ".agents/squads/research/backend.md" in zipfile.ZipFile(download.value.path()).namelist()


def test_a_deactivated_person_is_marked(owner, teammate, admin, agent, radar, squad, visit):
    build.share(agent, teammate)
    users.set_active(admin.actor, username="teammate", active=False)
    page = visit(owner, "/agents/")
    for address in (
        "/agents/owner/backend/sharing/",
        f"/radars/{radar.pk}/members/",
        f"/squads/{squad.company_id}/",
    ):
        page.goto(address)
        expect(pane(page).locator("li", has_text="deactivated").locator("strong")).to_have_text(
            "teammate"
        )
