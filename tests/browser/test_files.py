import zipfile
from pathlib import Path

from playwright.sync_api import expect

from onmyradar.agents import access, agents, prompts
from onmyradar.memories import reading, writing
from tests.browser.steps import confirmed, pane, press, rows
from tests.support import build

FORMS = Path(__file__).parents[1] / "transfer/forms/memory"


def test_one_click_turns_a_found_project_into_an_agent(server, admin, visit):
    (build.claude_project(server.home, "my_app") / "ports.md").write_text("Staging is on 8443.")
    page = visit(admin, "/agents/")
    press(page, "Import into an agent")
    expect(pane(page)).to_contain_text("Imported into the new agent admin/my-app")
    press(page, "Open the agent")
    expect(rows(page)).to_have_text(["ports"])


def test_upload_a_folder_preview_import_and_export(server, owner, visit):
    page = visit(owner, "/agents/_import/")
    page.get_by_label("Or a whole folder").set_input_files(FORMS)
    page.get_by_label("Into agent").fill("forms")
    press(page, "Preview")
    expect(pane(page)).to_contain_text("Would import into the new agent owner/forms")
    expect(pane(page)).to_contain_text("archive/old_queue.md → old-queue")
    expect(page.locator("progress").last).to_be_hidden()
    press(page, "Import")
    expect(pane(page)).to_contain_text("Imported into")
    press(page, "Open the agent")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download zip")
    assert "archive/old_queue.md" in zipfile.ZipFile(download.value.path()).namelist()


def test_edit_create_and_delete_files_in_place(server, admin, visit):
    folder = build.claude_project(server.home, "my_app")
    (folder / "MEMORY.md").write_text("- [Ports](ports.md)\n- [Gone](gone.md)\n")
    (folder / "ports.md").write_bytes(b"Staging\r\nis on 80.\r\n")
    page = visit(admin, "/folders/")
    text, dialog = page.get_by_label("Text", exact=True), page.get_by_role("dialog")
    press(page, "my-app")
    expect(pane(page)).to_contain_text("points to nothing at: gone.md")

    rows(page).last.click()
    text.fill("Staging\nis on 8443.\n")
    expect(page.get_by_text("modified")).to_be_visible()
    (folder / "ports.md").write_bytes(b"Staging\r\nis on 8080.\r\n")
    page.keyboard.press("Control+s")
    expect(dialog).to_contain_text("This file changed while you were editing")
    expect(dialog.locator(".diff del")).to_have_text("8080")
    press(dialog, "Keep mine")
    confirmed(page, "Saved ports.md.")
    assert (folder / "ports.md").read_bytes() == b"Staging\r\nis on 8443.\r\n"

    press(page, "New file")
    expect(page.get_by_label("File name")).to_have_value("new-memory.md")
    page.get_by_label("File name").fill("role")
    press(page, "Create file")
    expect(rows(page)).to_have_text(["MEMORY.md", "ports.md", "role.md"])
    expect(page.locator("#rows [aria-current]")).to_contain_text("not in index")
    expect(page.locator("#totals")).to_contain_text("3 files")
    assert "type: user" in (folder / "role.md").read_text()

    text.fill("Unsaved")
    page.keyboard.press("Escape")
    press(dialog, "Go on editing")
    press(pane(page), "Delete")
    press(dialog, "Delete file")
    expect(rows(page)).to_have_count(2)
    assert not (folder / "role.md").exists()
    rows(page).first.click()
    expect(pane(page).locator(".title")).to_contain_text("MEMORY.md")
    expect(page.get_by_role("button", name="Delete", exact=True)).to_have_count(0)
    page.keyboard.press("Escape")
    expect(pane(page)).to_contain_text("Choose a file")


def upload(page, folder):
    page.goto("/agents/_import/")
    page.get_by_label("Or a whole folder").set_input_files(folder)
    press(page, "Preview")


def memory_folder(tmp_path, project, **bodies):
    folder = tmp_path / project / "memory"
    folder.mkdir(parents=True, exist_ok=True)
    for name, body in bodies.items():
        (folder / f"{name}.md").write_text(body)
    return folder


def stored(person):
    return {
        agent.name: dict(reading.memories_in(agent).values_list("name", "body"))
        for agent in access.agents_for(person.actor)
    }


def test_two_projects_and_a_grown_one_end_as_two_agents(
    server, owner, visit, tmp_path, serious_faults
):
    page = visit(owner, "/agents/")
    for project in ("shop", "blog"):
        upload(
            page, memory_folder(tmp_path, project, role="I am Ada.", stack=f"The {project} stack.")
        )
        expect(pane(page)).to_contain_text("Where do these files go?")
        page.get_by_label("Into agent").fill(project)
        press(page, "Import")
        expect(pane(page)).to_contain_text(
            "Nothing has been imported yet, because the plan has changed"
        )
        press(page, "Import")
        expect(pane(page)).to_contain_text(f"Imported into the new agent owner/{project}")

    added = {f"new-{number}": "Learnt since." for number in range(5)}
    upload(page, memory_folder(tmp_path, "shop", stack="A newer stack.", **added))
    assert serious_faults(page) == []
    press(page, "Import")
    expect(pane(page)).to_contain_text("Nothing has been imported yet")
    page.get_by_label("An update of memory in owner/shop").check()
    page.get_by_label("Into agent").press("Enter")
    expect(pane(page)).to_contain_text("Would import into owner/shop")
    press(page, "Import")
    expect(pane(page)).to_contain_text("5 created, 1 updated, 1 unchanged")
    assert stored(owner) == {
        "shop": {"role": "I am Ada.", "stack": "A newer stack."} | added,
        "blog": {"role": "I am Ada.", "stack": "The blog stack."},
    }


def test_a_project_with_a_conflict_a_deleted_file_and_rules(
    server, owner, visit, tmp_path, serious_faults
):
    folder = memory_folder(
        tmp_path, "shop/.claude", taken="One", kept="One", overtaken="One", gone="One"
    )
    (tmp_path / "shop/CLAUDE.md").write_text("Use tabs.")
    (tmp_path / "shop/src").mkdir()
    for number in range(201):
        (tmp_path / f"shop/src/{number}.py").touch()
    page = visit(owner, "/agents/")
    upload(page, tmp_path / "shop")
    page.get_by_label("Another agent").fill("store")
    press(page, "Preview again")
    press(page, "Import")
    expect(pane(page)).to_contain_text("Imported into the new agent owner/store")

    agent = agents.get(owner.actor, "store")
    for name in ("taken", "kept", "overtaken"):
        writing.update(owner.actor, agent, name=name, base=1, body=f"Mine, {name}")
        (folder / f"{name}.md").write_text("Two")
    (folder / "gone.md").unlink()
    upload(page, tmp_path / "shop")
    page.get_by_label("Another agent").fill("store")
    press(page, "Preview again")
    page.get_by_label("An update of shop/.claude/memory in owner/store").check()
    press(page, "Preview again")
    for name, label in (
        ("taken", "Take the file’s"),
        ("kept", "Keep mine"),
        ("overtaken", "Take the file’s"),
    ):
        conflict = page.get_by_role("radiogroup", name=f"Conflict in .claude/memory/{name}.md")
        expect(conflict.locator(".diff del").last).to_contain_text(name)
        conflict.get_by_label(label).check()
    page.get_by_label("Import the rules too").check()
    page.get_by_label("Move the memories of 1 deleted file").check()
    assert serious_faults(page) == []
    writing.update(build.session(owner, agent), agent, name="overtaken", base=2, body="Unseen")
    press(page, "Import")
    expect(pane(page)).to_contain_text("the plan has changed")
    expect(
        page.get_by_role("radiogroup", name="overtaken.md").get_by_role("radio", checked=True)
    ).to_have_count(0)
    press(page, "Import")
    expect(pane(page)).to_contain_text("1 conflict")
    assert stored(owner) == {"store": {"taken": "Two", "kept": "Mine, kept", "overtaken": "Unseen"}}
    assert "Use tabs." in prompts.get(owner.actor, agent).body
