"""Memories that name a file which has left the repository."""

import re

import pytest

from onmyradar.briefs import linking
from onmyradar.context import load
from onmyradar.core import paths
from onmyradar.memories import mentions, path_updates, reading, writing
from onmyradar.repositories.models import KnownPath
from onmyradar.review import redaction
from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_upload
from tests.support import build, importing

AGENT = "/agents/owner/backend/"


@pytest.fixture
def marks(agent, run_checks):
    def marks():
        run_checks()
        found = {
            mention.memory.name: mention.missing.now_at
            for mention in mentions.marked(reading.memories_in(agent))
        }
        assert set(found) == set(
            reading.memories_in(agent).filter(missing_file=True).values_list("name", flat=True)
        )
        return found

    return marks


def imported(owner, body):
    importing.imported(
        owner.actor, from_upload.find([File("imported.md", body.encode())]), "backend"
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("See `./src/api.py:12`, **deploy/**, and run.sh.", ["src/api.py", "deploy", "run.sh"]),
        (
            "In [the API](src/api.py#L3) (or _old_api.py_), @docs/a.md",
            ["src/api.py", "old_api.py", "docs/a.md"],
        ),
        (
            "app/(shop)/[id]/page.tsx and src\\win\\x.cs",
            ["app/(shop)/[id]/page.tsx", "src/win/x.cs"],
        ),
        ("修改src/api.py文件，和`文档/说明.md`", ["文档/说明.md", "src/api.py"]),
        (
            "The Makefile, .env and .eslintrc.json in /srv/app/etc",
            ["Makefile", ".env", ".eslintrc.json", "/srv/app/etc"],
        ),
        ("https://example.com/src/api.py, e.g. version 3.11, `make`", []),
    ],
)
def test_what_may_be_a_path(text, named):
    assert paths.named_in(text) == named


def test_only_a_path_that_was_there_and_is_gone_marks(owner, agent, repo, linked, marks):
    repo.commit("More", "a/utils.py", "b/utils.py", "old/one.py", "old/two.py", "kept/config.py")
    named = {
        "full": "src/api.py",
        "tail": "run.sh",
        "folder": "old/",
        "absolute": "/home/me/app/old/one.py",
        "changed": "README.md",
        "ambiguous": "utils.py",
        "still-unique": "config.py",
        "never-there": "src/never.py",
    }
    for name, path in named.items():
        build.memory(owner.actor, agent, name, body=f"See {path} for that.")
    assert marks() == {}
    repo.commit("Change", "README.md")
    repo.move("src/api.py", "src/first.py")
    repo.move("old", "new")
    repo.move("kept/config.py", "src/config.py")
    for path in ("deploy/run.sh", "a/utils.py"):
        repo.remove(path)
    assert marks()["full"] == "src/first.py"
    repo.move("src/first.py", "src/second.py")
    assert marks() == {
        "full": "src/second.py",
        "tail": "",
        "folder": "new",
        "absolute": "new/one.py",
    }
    repo.commit("Bring it back", "deploy/run.sh")
    assert "tail" not in marks()


def test_a_memory_written_after_the_removal_is_not_marked_but_an_imported_one_is(
    owner, agent, repo, linked, marks
):
    build.memory(owner.actor, agent, "older", body="Nothing yet.")
    repo.remove("src/api.py")
    marks()
    build.memory(owner.actor, agent, "after", body="src/api.py is gone.")
    writing.append(owner.actor, agent, name="older", body="src/api.py is gone.")
    imported(owner, "Edit src/api.py.")
    assert list(
        reading.memories_in(agent).filter(missing_file=True).values_list("name", flat=True)
    ) == ["imported"]
    repo.commit("Later", "README.md")
    assert marks() == {"imported": ""}


def test_what_was_removed_before_the_link_and_on_a_merged_branch(admin, owner, agent, repo, marks):
    repo.git("switch", "-qc", "work")
    repo.move("src/api.py", "src/server.py")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the work", "work")
    imported(owner, "Edit src/api.py.")
    repository = linking.add(admin.actor, location=str(repo.path), agent="backend")
    assert marks() == {"imported": "src/server.py"}
    assert KnownPath.objects.get(path="src/api.py").commit.endswith(" Move src/api.py")
    linking.remove(admin.actor, repository.pk)
    assert not reading.get(owner.actor, agent, "imported").missing_file


def test_a_commit_that_is_pushed_late_counts_from_then(
    owner, agent, repo, linked, marks, monkeypatch
):
    build.memory(owner.actor, agent, body="Edit src/api.py.")
    marks()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    repo.remove("src/api.py")
    assert marks() == {"note": ""}


@pytest.fixture
def moved(owner, agent, bot, repo, linked, marks):
    build.memory(
        bot,
        agent,
        description="About api.py",
        body="Edit `src/api.py:3`, not src/api.pyc or lib/src/api.py.",
    )
    build.memory(bot, agent, "other", body="Also api.py, and deploy/run.sh.")
    build.memory(bot, agent, "fine")
    repo.move("src/api.py", "src/server.py")
    repo.remove("deploy/run.sh")
    marks()


def test_the_mark_shows_everywhere(web, owner, agent, repo, call, moved):
    assert re.search(
        r"\] note .* · now · missing file$", load.gather(owner.actor, agent).index, re.MULTILINE
    )
    details = (
        f"src/api.py moved to src/server.py in {repo.git('rev-parse', '--short', 'HEAD~').strip()} "
        "Move src/api.py"
    )
    for shown in (
        call("agent_recall", name="note"),
        call("agent_recall", findings="all"),
        web.get(f"{AGENT}review/health/").text,
    ):
        assert details in shown
    assert "moved to <code>src/server.py</code>" in web.get(f"{AGENT}memory/note/").text
    listed = web.get(f"{AGENT}memory/_rows/", {"mark": "missing-file"}).text
    assert sorted(re.findall(r'class="name clip">(\w+)', listed)) == ["note", "other"]


def test_updating_every_moved_path_keeps_the_writer_and_the_other_marks(
    web, owner, agent, moved, marks
):
    ids = re.search(r'value="([\d ]+)">Update all', web.get(f"{AGENT}review/health/").text)[1]
    web.post(f"{AGENT}memory/_paths/", {"mentions": ids})
    note = reading.get(owner.actor, agent, "note")
    assert (note.description, note.writer, note.from_owner) == ("About server.py", "agent", False)
    assert note.body == "Edit `src/server.py:3`, not src/api.pyc or lib/src/api.py."
    assert marks() == {"other": ""}
    assert web.post(f"{AGENT}memory/_paths/", {"mentions": ids}).status_code == 404


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("~/app/src/api.py", "~/app/src/server.py"),
        ("/srv/app/src/api.py", "/srv/app/src/server.py"),
        ("../src/api.py", "../src/server.py"),
        ("../../api.py", "../../server.py"),
        ("@/api.py", "@/server.py"),
    ],
)
def test_an_updated_path_is_one_that_exists(owner, agent, bot, repo, linked, marks, before, after):
    build.memory(bot, agent, body=f"See {before} first.")
    repo.move("src/api.py", "src/server.py")
    marks()
    ids = [mention.pk for mention in mentions.marked(reading.memories_in(agent))]
    [(memory, _)] = path_updates.update_paths(owner.actor, agent, mention_ids=ids)
    assert memory.body == f"See {after} first."


def test_editing_out_or_confirming_clears_the_mark_and_restoring_brings_it_back(
    web, owner, agent, repo, moved, marks
):
    assert not writing.update(
        owner.actor, agent, name="note", base=1, description="d", body="No path"
    ).missing_file
    ids = " ".join(str(mention.pk) for mention in mentions.marked(reading.memories_in(agent)))
    web.post(f"{AGENT}memory/_paths/", {"mentions": ids, "deliberate": 1, "name": "other"})
    writing.append(owner.actor, agent, name="other", body="More")
    repo.commit("Later", "README.md")
    assert marks() == {}
    assert writing.restore_revision(owner.actor, agent, name="note", number=1, base=2).missing_file


def test_a_redacted_path_is_not_kept_as_a_mention(owner, agent):
    build.memory(owner.actor, agent, body="In clients/acme-deal/terms.md")
    keys = [place.key for place in redaction.places(owner.actor, agent, string="acme-deal")]
    redaction.redact(owner.actor, agent, string="acme-deal", keys=keys)
    assert "acme-deal" not in str(build.every_row())


def about(call, path):
    return re.findall(r"^- (?:\[\w+\] )?(\S+)", call("agent_recall", path=path), re.MULTILINE)


@pytest.mark.parametrize(
    "path", ["src/api.py", "./src/api.py", "/home/me/app/src/api.py", "C:\\app\\src\\api.py"]
)
def test_recall_by_path_without_a_repository(owner, agent, call, path):
    for name, body in {
        "folder": "All of src/",
        "tail": "See api.py",
        "other": "lib/api.py, src/rapi.py",
    }.items():
        build.memory(owner.actor, agent, name, body=body)
    build.brief(owner.actor, agent, body="It starts in `src/api.py`.")
    build.brief(owner.actor, agent, "unrelated")
    assert about(call, path) == ["tail", "folder", "deploy"]
    assert about(call, "lib") == ["other"]


def test_recall_by_path_follows_a_move_and_a_briefs_globs(owner, agent, call, moved):
    build.brief(owner.actor, agent)
    call("save_agent_brief", name="deploy", paths=["src/*.py"])
    assert about(call, "src/server.py") == ["other", "note", "deploy"]


def press_update_path(web, name="note"):
    """Press the first Update path on the memory's page, and return the page that follows."""
    mention = re.search(r'name="mentions" value="(\d+)"', web.get(f"{AGENT}memory/{name}/").text)[1]
    return web.post(f"{AGENT}memory/_paths/", {"mentions": mention, "name": name}, follow=True).text


SPELLINGS = """\
See src/db/migrate.py, db/migrate.py, migrate.py, src\\db\\migrate.py or ./migrate.py.

`cd src/db && python migrate.py`"""


@pytest.mark.parametrize(
    ("new", "listed", "command"),
    [
        (
            "src/db/upgrade.py",
            "src/db/upgrade.py, db/upgrade.py, upgrade.py, src\\db\\upgrade.py or ./upgrade.py",
            "cd src/db && python upgrade.py",
        ),
        (
            "tools/up.py",
            "tools/up.py, tools/up.py, tools/up.py, tools\\up.py or ../../tools/up.py",
            "cd src/db && python ../../tools/up.py",
        ),
        (
            "src/migrate.py",
            "src/migrate.py, migrate.py, migrate.py, src\\migrate.py or ./migrate.py",
            "cd src/db && python ../migrate.py",
        ),
    ],
)
def test_one_click_mends_every_spelling_in_its_own_form(
    web, owner, agent, repo, linked, marks, new, listed, command
):
    repo.commit("Add", "src/db/migrate.py", "src/db/models.py")
    marks()
    build.memory(owner.actor, agent, body=SPELLINGS)
    repo.move("src/db/migrate.py", new)
    marks()
    press_update_path(web)
    assert reading.get(owner.actor, agent, "note").body == f"See {listed}.\n\n`{command}`"
    assert marks() == {}


def test_a_command_follows_a_file_whose_folder_moved_too(web, owner, agent, repo, linked, marks):
    repo.commit("Add", "src/db/migrate.py")
    marks()
    build.memory(
        owner.actor, agent, description="About migrate.py", body="cd src/db && python migrate.py"
    )
    repo.move("src/db", "src/store")
    repo.move("src/store/migrate.py", "src/store/upgrade.py")
    marks()
    mention = mentions.marked(reading.memories_in(agent)).get(path="migrate.py")
    web.post(f"{AGENT}memory/_paths/", {"mentions": mention.pk})
    assert reading.get(owner.actor, agent, "note").body == "cd src/store && python upgrade.py"


def test_update_path_shows_the_change_and_can_be_undone_until_someone_writes(
    web, owner, agent, bot, moved, marks
):
    def undo(page):
        receipt = re.search(r'name="receipt" value="(.+?)"', page)[1]
        return web.post(f"{AGENT}memory/_undo/", {"receipt": receipt}, follow=True).text

    before = reading.get(owner.actor, agent, "note").content
    page = press_update_path(web)
    assert "api.py → server.py, src/api.py → src/server.py." in page
    assert re.search(r"(?s)What changed in r2.*<del>.*api.*<ins>.*server", page)
    undo(page)
    note = reading.get(owner.actor, agent, "note")
    assert (note.content, note.writer, note.missing_file) == (before, "agent", True)
    page = press_update_path(web)
    writing.append(bot, agent, name="note", body="More")
    assert "Changed since, so left alone: note" in undo(page)
    assert reading.get(owner.actor, agent, "note").body.endswith("More")
