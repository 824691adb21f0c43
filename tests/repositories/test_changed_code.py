"""Memories and briefs that cite an identifier or a value, against real git."""

import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from onmyradar.agents.models import LoadSession
from onmyradar.briefs import brief_reading, linking
from onmyradar.context import load
from onmyradar.core import code_words, limits
from onmyradar.hooks import notes
from onmyradar.memories import mentions, path_updates, reading, writing
from onmyradar.memories.models import Mention, Moment
from onmyradar.repositories import repositories
from onmyradar.review import health, redaction
from tests.repositories.test_missing_files import AGENT, imported
from tests.support import build

CODE = "MAX_UPLOAD_MB = 50\n\ndef resize_image(image):\n    return image\n"
LIMIT = "Uploads stop at `MAX_UPLOAD_MB`, which is 50."


@pytest.fixture(autouse=True)
def _code(repo):
    repo.write("Add uploads", {"src/uploads.py": CODE})


@pytest.fixture
def change(repo):
    def change(old, new, subject="Change"):
        text = (repo.path / "src/uploads.py").read_text()
        assert old in text
        repo.write(subject, {"src/uploads.py": text.replace(old, new)})

    return change


@pytest.fixture
def marks(agent, run_checks):
    """Check, and return what is said of each marked memory, without the commit's id."""

    def marks():
        run_checks()
        memories = reading.memories_in(agent)
        found = {
            mention.memory.name: re.sub(r" in \w{7} ", " in ", mention.details)
            for mention in mentions.marked(memories)
        }
        assert set(found) == {memory.name for memory in memories if memory.is_marked}
        return found

    return marks


@pytest.fixture
def cited(owner, agent, linked, marks):
    build.memory(owner.actor, agent, "limit", body=LIMIT)
    build.memory(owner.actor, agent, "resize", body="Call `resize_image()`, not `numpy_thing`.")
    build.memory(owner.actor, agent, "no-value", body="Respect `MAX_UPLOAD_MB`.")
    assert marks() == {}


def test_a_rename_names_the_commit_and_the_new_name(repo, cited, change, marks):
    change("resize_image", "scale", "Rename it")
    repo.write("Later", {"README.md": "`resize_image`", ".claude/memory/a.json": "resize_image"})
    assert marks() == {"resize": "`resize_image` was probably renamed to `scale` in Rename it"}


def test_a_move_or_another_body_marks_nothing(repo, cited, change, marks):
    change("return image", "return None")
    repo.move("src/uploads.py", "lib/media.py")
    assert marks() == {}
    repo.write("Split", {"lib/media.py": "", "lib/a.py": CODE, "tests/a.py": "MAX_UPLOAD_MB = 1"})
    assert marks() == {}


def test_a_changed_value_and_its_revert(repo, cited, change, marks):
    repo.write("Sample", {".env.example": "MAX_UPLOAD_MB=50"})
    change("50", "100", "Raise it")
    assert marks() == {"limit": "`MAX_UPLOAD_MB` 50 → 100 in Raise it"}
    change("100", "200", "Again")
    assert marks() == {"limit": "`MAX_UPLOAD_MB` 50 → 200 in Again"}
    repo.git("revert", "--no-edit", "HEAD", "HEAD~")
    assert marks() == {}


def test_a_removal_on_a_merged_branch_and_its_revert(repo, cited, change, marks):
    repo.git("switch", "-qc", "work")
    change("def resize_image(image):\n    return image", "", "Drop it")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    assert marks() == {"resize": "`resize_image` was removed in Drop it"}
    repo.git("revert", "--no-edit", "-m1", "HEAD")
    assert marks() == {}


def test_a_force_push_marks_and_clears(repo, cited, change, marks):
    first = repo.head
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.write("Rewritten", {"src/uploads.py": "MAX_UPLOAD_MB = 10"})
    assert marks() == {
        "limit": "`MAX_UPLOAD_MB` 50 → 10 in Rewritten",
        "resize": "`resize_image` was removed in Rewritten",
    }
    repo.git("reset", "-q", "--hard", first)
    assert marks() == {}


def test_a_force_push_that_drops_a_commit_blames_no_other(owner, agent, repo, cited, marks):
    build.memory(owner.actor, agent, "path", body="See src/uploads.py.")
    first = repo.head
    repo.git("reset", "-q", "--hard", "HEAD~")
    found = marks()
    assert found["resize"] == "`resize_image` was removed in a force push"
    assert found["path"] == "src/uploads.py was removed in a force push"
    repo.git("commit", "-q", "--amend", "-m", "Again")
    assert marks() == found
    repo.git("reset", "-q", "--hard", first)
    assert marks() == {}


def test_following_another_branch_is_no_force_push(admin, owner, agent, repo, linked, cited, marks):
    build.memory(owner.actor, agent, "path", body="See src/uploads.py.")
    repo.git("branch", "release", "HEAD~")
    repositories.change(admin.actor, linked.pk, location="", branch="release")
    assert marks() == {
        "limit": "`MAX_UPLOAD_MB` was removed in a change of branch",
        "no-value": "`MAX_UPLOAD_MB` was removed in a change of branch",
        "resize": "`resize_image` was removed in a change of branch",
    }


def test_only_what_the_code_held_when_it_was_written_is_cited(owner, agent, linked, change, marks):
    build.memory(owner.actor, agent, "before", body="Call `resize_image`.")
    change("resize_image", "scale")
    assert list(marks()) == ["before"]
    build.memory(owner.actor, agent, "after", body="`resize_image` is gone.")
    imported(owner, "Call `resize_image` within `MAX_UPLOAD_MB`.")
    assert list(marks()) == ["before"]
    change("MAX_UPLOAD_MB", "MAX_MB")
    assert sorted(marks()) == ["before", "imported"]


def test_what_changed_before_the_link_however_long_ago(
    admin, owner, agent, repo, change, marks, monkeypatch
):
    monkeypatch.setattr(limits, "COMMITS_FOLLOWED", 1)
    build.memory(owner.actor, agent, "limit", body=LIMIT)
    agent.memories.update(changed_at=timezone.now() + timedelta(seconds=30))
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{timezone.now().timestamp() + 60:.0f} +0000")
    change("50", "100", "Raise it")
    for number in range(3):
        repo.commit(f"Later {number}", "src/api.py")
    repository = linking.add(admin.actor, location=str(repo.path), agent="backend")
    assert marks() == {"limit": "`MAX_UPLOAD_MB` 50 → 100 in Raise it"}
    linking.remove(admin.actor, repository.pk)
    assert not reading.get(owner.actor, agent, "limit").code_changed


def test_a_corrected_value_is_followed_from_then_on(owner, agent, cited, change, marks):
    def state(old, new):
        return writing.edit(owner.actor, agent, name="limit", old=old, new=new).code_changed

    change("50", "100")
    marks()
    assert (state("50", "100"), state("100", "50"), state("50", "100")) == (False, True, False)
    assert not state("100", "200")  # This is written with a change that is not merged yet.
    change("100", "200")
    assert marks() == {}
    change("200", "300")
    assert marks() == {"limit": "`MAX_UPLOAD_MB` 200 → 300 in Change"}


def test_the_mark_shows_everywhere_and_can_be_settled(
    web, owner, agent, call, cited, change, marks
):
    change("50\n\ndef resize_image", "100\n\ndef scale", "Raise <b>it")
    marks()
    index = load.gather(owner.actor, agent).index
    assert sorted(re.findall(r"(?m)\] (\S+) .* · code changed$", index)) == ["limit", "resize"]
    memory = reading.get(owner.actor, agent, "limit")
    hook = notes.Notes(Moment.PROMPT, [notes.Note(memory, "uploads", "")], [], agent)
    for said in (
        call("agent_recall", name="limit"),
        call("agent_recall", findings="all"),
        hook.text(""),
    ):
        assert re.search(r"`MAX_UPLOAD_MB` 50 → 100 in \w+ Raise <b>it", said)
    for page in (f"{AGENT}review/health/", f"{AGENT}memory/limit/"):
        assert re.search(r"MB</code> 50 → 100 in \w+ Raise &lt;b&gt;it", web.get(page).text)
    listed = web.get(f"{AGENT}memory/_rows/", {"mark": "code-changed"}).text
    assert sorted(re.findall(r'class="name clip">(\w+)', listed)) == ["limit", "resize"]

    mention = re.search(r'"mentions" value="([\d ]+)"', web.get(f"{AGENT}memory/limit/").text)[1]
    web.post(f"{AGENT}memory/_paths/", {"mentions": mention, "deliberate": 1, "name": "limit"})
    assert not writing.edit(
        owner.actor, agent, name="resize", old="resize_image", new="scale"
    ).is_marked
    assert marks() == {}


def test_what_was_deliberate_does_not_hide_a_later_change(owner, agent, cited, change, marks):
    def confirm():
        ids = [mention.pk for mention in mentions.marked(reading.memories_in(agent))]
        path_updates.confirm(owner.actor, agent, mention_ids=ids)
        assert marks() == {}

    change("50", "100")
    marks()
    confirm()
    writing.edit(owner.actor, agent, name="limit", old="50", new="100")
    change("100", "200")
    assert marks() == {"limit": "`MAX_UPLOAD_MB` 100 → 200 in Change"}
    confirm()
    change("200", "300")
    assert marks() == {}
    change("MAX_UPLOAD_MB = 300", "")
    assert marks()["limit"] == "`MAX_UPLOAD_MB` was removed in Change"
    confirm()


def test_a_later_check_reads_only_what_changed(owner, agent, repo, cited, marks, monkeypatch):
    read = []
    tally = code_words.tally
    monkeypatch.setattr(code_words, "tally", lambda *given: read.append(given[0]) or tally(*given))
    build.memory(owner.actor, agent, "new", body="Also `resize_image`.")
    repo.commit("Other", "src/api.py")
    marks()
    assert set(read) == {"src/api.py"}


def test_a_damaged_index_is_made_again(cited, change, marks):
    [index] = settings.DATA_FOLDER.glob("repositories/*/words-*")
    index.write_bytes(b"damaged" * 100)
    change("50", "100")
    assert list(marks()) == ["limit"]


def test_identifiers_cost_an_unlinked_agent_no_query(owner, agent):
    counts = []
    for name, body in (("first", "Plain."), ("plain", "Plain."), ("citing", LIMIT)):
        with CaptureQueriesContext(connection) as queries:
            build.memory(owner.actor, agent, name, body=body)
        counts.append(len(queries))
    assert counts[1] == counts[2]


@pytest.fixture
def on_branch(agent, bot, repo, linked, marks):
    LoadSession.objects.update(branch="acme-thumbs")
    repo.git("switch", "-qc", "acme-thumbs")
    repo.write("Add thumbnails", {"src/thumbs.py": "def make_thumbnail(): pass"})
    repo.commit("More", "src/more.py")
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", "deploy/run.sh")
    build.memory(bot, agent, "word", body="Call `make_thumbnail`.")
    build.memory(bot, agent, "path", body="See src/thumbs.py.")
    build.memory(
        bot,
        agent,
        "known",
        body="`resize_image` and/or `JSON`, Node.js, user.name, /etc/a.py, .env",
    )
    assert sorted(marks()) == ["path", "word"]


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_a_memory_from_a_branch_clears_when_its_code_arrives(
    owner, agent, repo, on_branch, marks, how
):
    index = load.gather(owner.actor, agent).index
    assert len(re.findall(r"(?m) · from branch acme-thumbs$", index)) == 2
    if how == "squash":
        repo.git("merge", "-q", "--squash", "acme-thumbs")
        repo.commit("Squashed")
    else:
        repo.git("cherry-pick", "main..acme-thumbs")
    assert marks() == {}
    repo.remove("src/thumbs.py")
    assert marks()["word"] == "`make_thumbnail` was removed in Remove src/thumbs.py"


def test_a_branch_that_never_arrives_becomes_a_finding(owner, agent, on_branch):
    def found():
        return [each.names for each in health.findings(owner.actor, agent)["from-branch"]]

    assert found() == []
    long_ago = timezone.now() - timedelta(days=limits.UNMERGED_DAYS)
    Mention.objects.filter(memory__name="word").update(written_at=long_ago)
    assert found() == [("word",)]


def test_a_branchs_name_can_be_redacted(owner, agent, on_branch):
    keys = [place.key for place in redaction.places(owner.actor, agent, string="acme-thumbs")]
    redaction.redact(owner.actor, agent, string="acme-thumbs", keys=keys)
    assert "acme-thumbs" not in str(build.every_row())


def test_the_linked_branch_is_no_other_branch(agent, bot, linked, marks):
    LoadSession.objects.update(branch="main")
    build.memory(bot, agent, body="Call `not_pushed` in src/new.py.")
    assert marks() == {}


@pytest.fixture
def freshness(owner, agent, run_checks):
    def freshness():
        run_checks()
        return brief_reading.get(owner.actor, agent, "deploy").freshness

    return freshness


def test_a_brief_drifts_until_it_is_verified(owner, agent, repo, linked, call, change, freshness):
    build.brief(owner.actor, agent, body=f"Run deploy/run.sh. {LIMIT}")
    assert freshness().label == "up to date"
    change("50", "100", "Raise it")
    assert freshness().label == "drift"
    assert re.fullmatch(r"Code changed: `MAX_UPLOAD_MB` 50 → 100 in \w+ Raise it.", freshness().why)
    repo.git("revert", "--no-edit", "HEAD")
    assert freshness().label == "up to date"
    change("50", "100")
    freshness()
    call("save_agent_brief", name="deploy", old="50", new="100")
    assert freshness().label == "drift"
    call("save_agent_brief", name="deploy", verified_at=repo.head)
    assert freshness().label == "up to date"


@pytest.mark.parametrize("id_length", [7, 40])
def test_a_verification_counts_once_it_is_squashed(
    owner, agent, repo, linked, call, change, freshness, id_length
):
    build.brief(owner.actor, agent, body="See src/uploads.py and src/new.py.")
    freshness()
    repo.git("switch", "-qc", "work")
    change("50", "100")
    repo.commit("Add", "src/new.py")
    call("save_agent_brief", name="deploy", verified_at=repo.head[:id_length])
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", "src/api.py")
    assert freshness().binding.awaited
    repo.git("merge", "-q", "--squash", "work")
    repo.commit("Squashed")
    squashed = repo.head
    repo.git("branch", "-qD", "work")
    change("100", "200")
    found = freshness()
    assert (found.binding.baseline, found.label) == (squashed, "1 commit behind")
