import hashlib
import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmyradar import installation
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound
from onmyradar.transfer.formats import decoding
from onmyradar.transfer.local import local_folders
from onmyradar.transfer.local.local_folders import ChangedOnDisk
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
    assert list(found) == ["gone-old", "my-app", "my-app-tester", "reviewer", "shared"]
    assert found["my-app"] == f"Project {home / 'my_app'}"


def test_it_is_off_with_a_public_address_or_beyond_loopback(client, admin, folder, settings):
    def statuses():
        assert ("Local folders" in client.get("/connect/").text) == local_folders.is_on(admin.actor)
        return {
            client.get(address).status_code
            for address in ("/folders/", f"/folders/{folder.key}/new/")
        }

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
    path.write_bytes(f"Le café est déjà{end}vu{end}".encode(encoding))
    path.chmod(0o640)
    file = local_folders.file_named(folder, "a.md")
    local_folders.save(
        file, content="Le café est déjà\r\nlu\r\n", version=local_folders.read(file).version
    )
    assert path.read_bytes() == f"Le café est déjà{end}lu{end}".encode(encoding)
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
    for name in (
        "link.md",
        "linked/private.md",
        "../../../../private.md",
        str(home / "private.md"),
    ):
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
    assert (found.unlisted, found.dead_pointers, bool(found.cut)) == (
        ["unlisted.md"],
        ["gone.md"],
        bool(cut),
    )
    assert cut in found.cut


def test_open_folder_hands_the_path_to_the_file_manager(folder, file_manager):
    local_folders.reveal(folder)
    for _ in range(300):
        if not file_manager.exists():
            time.sleep(0.05)
    assert file_manager.read_text() == str(folder.path)


TURKISH = "Dağıtımdan önce testleri çalıştır.\nİşlem başarısız olursa değişikliği geri al.\n"
JAPANESE = "テストはプッシュする前に必ず実行してください。".encode("cp932")
ROMAN_ONE = b"\xfa\x4a"  # cp932 reads this numeral, but writes it as 87 54.


def saved(folder, data, old, new):
    (folder.path / "a.md").write_bytes(data)
    file = local_folders.file_named(folder, "a.md")
    opened = local_folders.read(file)
    local_folders.save(file, content=opened.text.replace(old, new), version=opened.version)
    return file.path.read_bytes()


@pytest.mark.parametrize(
    "data",
    [
        b"a\r\nold\nb\r\nc\rd\r\r\ne",
        b"\xef\xbb\xbf\xef\xbb\xbfold\nb\r\n",
        b"An old line.\r\n" + b"Another line.\r\n" * 20 + b"\x1a",
        JAPANESE + ROMAN_ONE + b" old " + ROMAN_ONE + b"\n",
    ],
    ids=["mixed line ends", "two marks", "end of file mark", "two spellings"],
)
def test_a_save_changes_only_the_bytes_that_were_edited(folder, data):
    assert saved(folder, data, "old", "newer") == data.replace(b"old", b"newer")


def test_a_damaged_file_is_never_saved(folder):
    data = "Café déjà vu, old ".encode() + b"it\x92s\n"
    (folder.path / "a.md").write_bytes(data)
    file = local_folders.file_named(folder, "a.md")
    with pytest.raises(Invalid, match="byte 24, on line 1"):
        local_folders.save(file, content="New", version=hashlib.sha256(data).hexdigest())
    assert file.path.read_bytes() == data


@given(
    lines=st.lists(
        st.tuples(st.text("ab é😀", max_size=4), st.sampled_from(["\n", "\r\n"]), st.booleans())
    ),
    encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-be"]),
)
def test_deleting_lines_leaves_the_others_as_they_were(lines, encoding):
    numbered = [
        (f"{number} {words}{end}", stays) for number, (words, end, stays) in enumerate(lines)
    ]
    before = "\ufeffTitle\n" + "".join(line for line, _ in numbered)
    after = "Title\n" + "".join(line for line, stays in numbered if stays)
    written = decoding.encode_like(before.encode(encoding), after.replace("\r\n", "\n"))
    assert written == f"\ufeff{after}".encode(encoding)


def test_a_turkish_file_opens_right_and_takes_a_turkish_letter(folder):
    assert saved(folder, TURKISH.encode("cp1254"), "geri al", "değiş") == TURKISH.replace(
        "geri al", "değiş"
    ).encode("cp1254")
    assert local_folders.guessed_encoding(local_folders.file_named(folder, "a.md")) == "cp1254"


def test_a_plain_ascii_file_takes_any_letter_as_utf_8(folder):
    assert saved(folder, b"Plain old text\n", "old", "ğ→") == "Plain ğ→ text\n".encode()
    assert local_folders.guessed_encoding(local_folders.file_named(folder, "a.md")) == ""


@pytest.mark.parametrize(
    ("data", "typed"), [(TURKISH.encode("cp1254") + b"old", "→"), (JAPANESE + b"old", "¢")]
)
def test_text_that_the_encoding_cannot_hold_is_refused(folder, data, typed):
    with pytest.raises(Invalid, match=f"cannot hold .{typed}"):
        saved(folder, data, "old", typed)
    assert (folder.path / "a.md").read_bytes() == data


def test_open_folder_says_when_nothing_opened(client, admin, folder, file_manager):
    for opener in (file_manager.parent / "bin").iterdir():
        opener.write_text("#!/bin/sh\nexit 3\n")
    build.sign_in(client, admin)
    response = client.post(f"/folders/{folder.key}/reveal/", follow=True)
    assert "No file manager opened" in response.text
    assert "Opened in" not in response.text
