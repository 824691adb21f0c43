import io
import re
import stat
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from onmyradar.core.refusals import Invalid, LimitReached
from onmyradar.memories import reading, writing
from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_upload
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.models import Source, Upload
from tests.support import build

MB = 2**20


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return packed.getvalue()


def read(data):
    [found] = from_upload.find([File("upload.zip", data)])
    return found


def plan_in(preview):
    return re.search(r'name="plan" value="(\w+)"', preview)[1]


def test_a_zip_from_macos_or_windows_reads_as_its_folder():
    names = [
        "app/memory/",
        "app/memory/a.md",
        "app\\memory\\sub\\b.MD",
        "__MACOSX/app/._a.md",
        "app/.DS_Store",
    ]
    source = read(zipped((name, "Text") for name in names))
    assert (source.name, list(source.files), source.skipped) == ("app", ["a.md", "sub/b.MD"], [])


def test_an_export_zipped_beside_another_file_is_still_one():
    source = read(
        zipped([("app/_agent/agent.json", "{}"), ("app/a.md", "Text"), ("README.txt", "Text")])
    )
    assert list(source.files) == ["_agent/agent.json", "a.md"]


def test_paths_and_links_that_leave_the_folder_are_skipped():
    link = zipfile.ZipInfo("link.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outside = ["../up.md", "/absolute.md", "a/../../up.md", "C:\\drive.md", link]
    source = read(zipped((name, "Text") for name in ["a.md", *outside]))
    assert (list(source.files), len(source.skipped)) == (["a.md"], 5)


def test_the_limits_on_a_zip():
    assert len(read(zipped((f"{n}.md", "x") for n in range(5_000))).files) == 5_000
    with pytest.raises(LimitReached, match="5,000 files"):
        read(zipped((f"{n}.md", "x") for n in range(5_001)))
    fifty = [(f"{n}.md", b"x" * 5 * MB) for n in range(10)]
    assert len(read(zipped(fifty)).files) == 10
    with pytest.raises(LimitReached, match="50 MB"):
        read(zipped([*fifty, ("one-more.txt", b"x")]))
    assert (
        "over 5 MB" in read(zipped([("a.md", "x"), ("big.md", b"x" * (5 * MB + 1))])).skipped[0][1]
    )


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
    files = [SimpleUploadedFile("a.md", b"<script>One"), SimpleUploadedFile("b.md", b"Two")]
    address = web.post("/agents/_import/", {"files": files, "agent": "backend"}).url
    preview = web.get(address).getvalue().decode()
    assert "2 files: 2 created" in preview
    assert not reading.live(owner.actor, agent)
    page = (
        web.post(address, {"agent": "owner/backend", "plan": plan_in(preview)}).getvalue().decode()
    )
    assert page.index("<progress") < page.index("Imported into")
    assert sorted(reading.live(owner.actor, agent).values_list("body", flat=True)) == [
        "<script>One",
        "Two",
    ]
    assert not Upload.objects.exists()


def test_an_upload_is_kept_exactly(owner):
    found = from_upload.find(
        [File("app/a.md", b"\xff\x00"), File("app/é.md", b""), File("app/\udcff.png", b"")]
    )
    found[0].files["old.md"] = File("old.md", b"Old", datetime(1975, 1, 2, 3, 4, 5, tzinfo=UTC))
    assert uploads.get(owner.actor, uploads.keep(owner.actor, found)) == found


def test_of_two_files_with_one_path_the_second_is_reported():
    [found] = from_upload.find([File("a.md", b"One"), File("a.md", b"Two")])
    assert found.files["a.md"].data == b"One"
    assert found.skipped == [
        ("a.md", "Another file has this path. Rename one, or import it by itself.")
    ]


def test_an_import_applies_only_the_plan_that_was_shown(web, owner, agent):
    def upload(body):
        folder = {
            "folder": [SimpleUploadedFile("a.md", body)],
            "paths": '["notes/a.md"]',
            "agent": "backend",
        }
        return web.post("/agents/_import/", folder).url

    def press_import(address, page, **choices):
        return (
            web.post(address, {"agent": "backend", "plan": plan_in(page), **choices})
            .getvalue()
            .decode()
        )

    address = upload(b"One")
    assert "Imported into" in press_import(address, web.get(address).getvalue().decode())
    writing.update(owner.actor, agent, name="a", base=1, body="Mine")
    address = upload(b"Two")
    as_new = web.get(f"{address}&source-0=new").getvalue().decode()
    update = {"source-0": Source.objects.get().pk}
    again = press_import(address, as_new, **update)
    assert "the plan has changed" in again
    assert reading.get(owner.actor, agent, "a").body == "Mine"
    side = re.search(r'name="(side-\w+)"', again)[1]
    assert "1 updated" in press_import(address, again, **update, **{side: "file"})
    assert dict(agent.memories.values_list("name", "body")) == {"a": "Two"}


def test_a_refused_import_says_so_on_the_page(web, owner, teammate, agent):
    build.share(agent, teammate, memory="view")
    build.sign_in(web, teammate)
    address = web.post("/agents/_import/", {"files": [SimpleUploadedFile("a.md", b"One")]}).url
    assert "not change it" in web.post(address, {"agent": "owner/backend"}).getvalue().decode()
    assert not reading.live(owner.actor, agent)


def test_an_upload_that_declares_too_much_is_refused_unread(web):
    page = web.post("/agents/_import/", {}, CONTENT_LENGTH=str(60 * MB))
    assert (page.status_code, "50 MB" in page.text) == (413, True)
