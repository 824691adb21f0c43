import io
import json
import os
import pty
import re
import stat
import subprocess
import tracemalloc
import zipfile
import zlib
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from onmyradar.core.refusals import Invalid, LimitReached
from onmyradar.memories import reading
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.models import Upload
from onmyradar.transfer.source import SourceFile
from tests.support import build
from tests.support.server import COMMAND

MB = 2**20


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return packed.getvalue()


def read(data):
    return uploads.read([SourceFile("upload.zip", data)])


def test_a_zip_from_macos_or_windows_reads_as_its_folder():
    names = ["app/memory/", "app/memory/a.md", "app\\memory\\sub\\b.MD", "__MACOSX/app/._a.md", "app/.DS_Store"]
    source = read(zipped((name, "Text") for name in names))
    assert (source.name, [file.path for file in source.files], source.skipped) == ("app", ["a.md", "sub/b.MD"], [])


def test_an_export_zipped_beside_another_file_is_still_one():
    source = read(zipped([("app/_agent/agent.json", "{}"), ("app/a.md", "Text"), ("README.txt", "Text")]))
    assert [file.path for file in source.files] == ["_agent/agent.json", "a.md"]


def test_paths_and_links_that_leave_the_folder_are_skipped():
    link = zipfile.ZipInfo("link.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outside = ["../up.md", "/absolute.md", "a/../../up.md", "C:\\drive.md", link]
    source = read(zipped((name, "Text") for name in ["a.md", *outside]))
    assert ([file.path for file in source.files], len(source.skipped)) == (["a.md"], 5)


def test_the_limits_on_a_zip():
    assert len(read(zipped((f"{n}.md", "x") for n in range(5_000))).files) == 5_000
    with pytest.raises(LimitReached, match="5,000 files"):
        read(zipped((f"{n}.md", "x") for n in range(5_001)))
    fifty = [(f"{n}.md", b"x" * 5 * MB) for n in range(10)]
    assert len(read(zipped(fifty)).files) == 10
    with pytest.raises(LimitReached, match="50 MB"):
        read(zipped([*fifty, ("one-more.txt", b"x")]))
    assert "over 5 MB" in read(zipped([("a.md", "x"), ("big.md", b"x" * (5 * MB + 1))])).skipped[0][1]


def test_a_zip_that_understates_a_size_is_not_unpacked():
    honest = zipped([("a.md", "Text"), ("bomb.md", bytes(40 * MB))])
    lying = honest.replace((40 * MB).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    tracemalloc.start()
    source = read(lying)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert source.skipped == [("bomb.md", "It is damaged in the zip.")]
    assert peak < 10 * MB


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Not a zip", "not a zip file"),
        (zipped([("a.png", "x")]), "not a Markdown"),
        (zipped([("a.md", "x")], zipfile.ZIP_BZIP2), "unusual"),
    ],
    ids=["other", "images", "bzip2"],
)
def test_an_unusable_zip_names_the_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read(data)


def test_an_upload_is_previewed_then_imported_then_forgotten(web, owner, agent):
    files = [SimpleUploadedFile("a.md", b"<script>One"), SimpleUploadedFile("a.md", b"Two")]
    address = web.post("/agents/_import/", {"files": files, "agent": "backend"}).url
    assert "2 files: 2 created" in web.get(address).getvalue().decode()
    assert not reading.live(owner.actor, agent)
    page = web.post(address, {"agent": "owner/backend"}).getvalue().decode()
    assert page.index("<progress") < page.index("Imported into")
    assert sorted(reading.live(owner.actor, agent).values_list("body", flat=True)) == ["<script>One", "Two"]
    assert not Upload.objects.exists()


def test_an_upload_is_kept_exactly_as_a_zip(owner):
    files = [SourceFile("app/contents.json.md", b"\xff\x00", datetime(1975, 1, 2, 3, 4, 5, tzinfo=UTC))]
    source = uploads.read([*files, SourceFile("app/é.md", b""), SourceFile("app/\udcff.png", b"")])
    kept = uploads.get(owner.actor, uploads.keep(owner.actor, source))
    assert zipfile.is_zipfile(io.BytesIO(Upload.objects.get().packed))
    assert (kept.name, kept.files, list(map(tuple, kept.skipped))) == ("app", source.files, source.skipped)


def test_an_upload_that_0_1_kept_asks_for_the_files_again(web, owner):
    packed = zlib.compress(json.dumps(["app", "", [], [["a.md", "T25l", None]]]).encode(), level=1)
    upload = Upload.objects.create(user=owner, packed=packed)
    page = web.get(reverse("import-upload", args=[upload.pk]))
    assert (page.status_code, "Choose the files again" in page.text) == (404, True)


def test_a_refused_import_says_so_on_the_page(web, owner, teammate, agent):
    build.share(agent, teammate, memory="view")
    build.sign_in(web, teammate)
    address = web.post("/agents/_import/", {"files": [SimpleUploadedFile("a.md", b"One")]}).url
    assert "not change it" in web.post(address, {"agent": "owner/backend"}).getvalue().decode()
    assert not reading.live(owner.actor, agent)


def test_an_upload_that_declares_too_much_is_refused_unread(web):
    page = web.post("/agents/_import/", {}, CONTENT_LENGTH=str(60 * MB))
    assert (page.status_code, "50 MB" in page.text) == (413, True)


def test_an_import_that_is_killed_midway_leaves_nothing(server, owner, folder):
    """It is killed once its progress bar shows that it has written some of the files."""
    for number in range(2_000):
        (folder / f"{number}.md").write_text(f"Memory {number}")
    before = build.every_row()
    screen, terminal = pty.openpty()
    with subprocess.Popen([*COMMAND, "import", folder], env=server.env, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb" [1-7]\d%", shown):
            shown += (more := os.read(screen, 1_000))
            assert more, shown
        process.kill()
    os.close(screen)
    assert build.every_row() == before
