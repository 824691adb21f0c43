import json
import time

import pytest

from onmyradar import installation
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound
from onmyradar.transfer import local_folders
from onmyradar.transfer.local_folders import ChangedOnDisk
from tests.support import build


@pytest.fixture
def folder(admin, claude_folder):
    [found] = local_folders.folders(admin.actor)
    return found


def test_it_finds_projects_subagents_and_moved_folders(admin, claude_folder, home):
    for place in (
        ".claude/agent-memory/reviewer",
        "my_app/.claude/agent-memory/tester",
        "moved",
        ".claude/projects/-gone-old/memory",
    ):
        (home / place).mkdir(parents=True)
    (home / ".claude/projects/-no-memory").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"autoMemoryDirectory": "~/moved"}))
    found = {folder.name: folder.belongs_to for folder in local_folders.folders(admin.actor)}
    assert list(found) == ["gone-old", "my-app", "reviewer", "shared", "tester"]
    assert found["my-app"] == f"Project {home / 'my_app'}"


def test_it_is_off_with_a_public_address_or_beyond_loopback(client, admin, folder, settings):
    def statuses():
        assert ("Local folders" in client.get("/connect/").text) == local_folders.is_on(admin.actor)
        return {client.get(address).status_code for address in ("/folders/", f"/folders/{folder.key}/new/")}

    build.sign_in(client, admin)
    assert statuses() == {200}
    settings.PUBLIC_URL = "https://radar.example.com"
    assert statuses() == {404}
    settings.PUBLIC_URL = ""
    installation.note_binding("0.0.0.0")
    assert statuses() == {404}


def test_the_empty_agents_page_shows_projects_only_to_an_administrator(web, admin, folder):
    (folder.path / "a.md").write_text("Text")
    assert "my-app" not in web.get("/agents/").text
    build.sign_in(web, admin)
    assert "my-app" in web.get("/agents/").text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_save_keeps_line_ends_encoding_and_mode(folder, encoding, end):
    path = folder.path / "a.md"
    path.write_bytes(f"Déjà{end}vu{end}".encode(encoding))
    path.chmod(0o640)
    file = local_folders.file_named(folder, "a.md")
    local_folders.save(file, content="Déjà\r\nlu\r\n", version=local_folders.read(file).version)
    assert path.read_bytes() == f"Déjà{end}lu{end}".encode(encoding)
    assert (path.stat().st_mode & 0o777, list(folder.path.iterdir())) == (0o640, [path])


def test_a_file_that_changed_on_disk_is_not_overwritten(folder):
    local_folders.create(folder, name="a", content="One")
    file = local_folders.file_named(folder, "a.md")
    opened = local_folders.read(file)
    file.path.write_text("Two")
    with pytest.raises(ChangedOnDisk):
        local_folders.save(file, content="Mine", version=opened.version)
    assert file.path.read_text() == "Two"


def test_new_files_are_suggested_and_unique_and_the_index_stays(folder):
    made = []
    for _ in range(3):
        name, content = local_folders.suggestion(folder)
        made.append((local_folders.create(folder, name=name, content=content), content))
    assert [name for name, _ in made] == ["MEMORY.md", "new-memory.md", "new-memory-2.md"]
    assert "under 150 characters" in made[0][1]
    assert "type: user" in made[1][1]
    with pytest.raises(NameTaken):
        local_folders.create(folder, name="New-Memory", content="")
    with pytest.raises(Forbidden):
        local_folders.delete(folder, local_folders.files(folder)[0])


def test_nothing_outside_the_folder_can_be_read_or_written(folder, home):
    (home / "private.md").write_text("Private")
    (folder.path / "link.md").symlink_to(home / "private.md")
    (folder.path / "linked").symlink_to(home)
    for name in ("link.md", "linked/private.md", "../../../../private.md", str(home / "private.md")):
        with pytest.raises(NotFound):
            local_folders.file_named(folder, name)
        with pytest.raises(Invalid):
            local_folders.create(folder, name=name, content="Overwritten")
    assert (home / "private.md").read_text() == "Private"


@pytest.mark.parametrize(
    ("filler", "cut"),
    [("x\n" * 198, ""), ("x\n" * 199, "line 200 of 201"), ("x" * 25_000, "line 2 of 3")],
    ids=["200", "201", "25KB"],
)
def test_findings(folder, filler, cut):
    for name in ("listed.md", "unlisted.md"):
        (folder.path / name).write_text("Text")
    (folder.path / "MEMORY.md").write_text(f"- [A](./listed.md)\n- [B](gone.md)\n{filler}")
    found = local_folders.findings(folder)
    assert (found.unlisted, found.dead_pointers, bool(found.cut)) == (["unlisted.md"], ["gone.md"], bool(cut))
    assert cut in found.cut


def test_open_folder_hands_the_path_to_the_file_manager(folder, file_manager):
    local_folders.reveal(folder)
    for _ in range(300):
        if not file_manager.exists():
            time.sleep(0.05)
    assert file_manager.read_text() == str(folder.path)
