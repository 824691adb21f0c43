import json
import shutil
import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from onmyradar.core import limits
from onmyradar.core.refusals import Forbidden, Invalid, LimitReached
from onmyradar.memories import links, reading, trash, writing
from onmyradar.memories.models import Memory
from onmyradar.transfer.finding import from_disk
from onmyradar.transfer.local import claude_folders
from tests.support import build
from tests.support.build import refused


def entry(body="Body", description="About it"):
    return f"---\ndescription: {description}\ntype: user\n---\n\n{body}\n"


@pytest.fixture
def bodies(owner, agent):
    return lambda: dict(reading.live(owner.actor, agent).values_list("name", "body"))


def test_a_second_import_and_a_dry_run_change_nothing(run_import, agent):
    files = {
        "a.md": entry(),
        "long.md": entry("text\n\n" * 20_000),
        "MEMORY.md": "Notes\n- [A](a.md)",
    }
    empty = build.every_row()
    previewed = run_import(files, dry_run=True, address="brand-new")
    assert build.every_row() == empty
    assert run_import() == previewed
    imported = build.every_row()
    assert {line.outcome for line in run_import().values()} == {"unchanged"}
    assert build.every_row() == imported


def test_a_changed_file_makes_a_revision_unless_the_memory_was_edited_too(
    owner, agent, run_import, bodies
):
    run_import({"a.md": entry("One"), "b.md": entry("One"), "c.md": entry("One")})
    for name in "bc":
        writing.update(owner.actor, agent, name=name, base=1, body="Edited here")
    report = run_import({"a.md": entry("Two"), "b.md": entry("Two")})
    assert [line.outcome for line in report.values()] == ["updated", "conflict", "unchanged"]
    assert bodies() == {"a": "Two", "b": "Edited here", "c": "Edited here"}
    assert reading.get(owner.actor, agent, "a").revision == 2


def test_a_deleted_memory_does_not_come_back_even_after_the_purge(owner, agent, run_import, bodies):
    run_import({"telling_name.md": entry("Telling text")})
    trash.delete(owner.actor, agent, names=["telling-name"])
    assert run_import()["telling_name.md"].outcome == "skipped"
    Memory.objects.update(deleted_at=timezone.now() - timedelta(days=31))
    trash.purge()
    assert "telling" not in str(build.every_row()).lower()
    run_import({"telling_name.md": entry("Changed"), "renamed.md": entry("Telling text")})
    assert bodies() == {}


def test_a_moved_file_makes_no_duplicate(run_import, folder, bodies):
    run_import({"a.md": entry()})
    (folder / "a.md").unlink()
    assert run_import({"archive/a.md": entry()})["archive/a.md"].outcome == "unchanged"
    run_import({"archive/a.md": entry("Changed")})
    assert bodies() == {"a": "Changed"}


def test_a_clash_gets_a_suffix_and_links_still_find_the_right_file(
    owner, agent, run_import, bodies
):
    build.memory(owner.actor, agent, "mine", body="Written here")
    run_import(
        {"A_b.md": entry("1"), "a-b.md": entry("2"), "a-b-2.md": entry("3"), "mine.md": entry("4")}
    )
    assert bodies() == {
        "a-b": "2",
        "a-b-2": "3",
        "a-b-3": "1",
        "mine": "Written here",
        "mine-2": "4",
    }
    assert links.Resolver(owner.actor, agent).name_for("A_b.md") == "a-b-3"


def test_a_description_is_shortened_only_past_200_and_kept_whole(owner, agent, run_import):
    report = run_import(
        {"a.md": entry(description="d" * 200), "b.md": entry(description="d" * 201)}
    )
    assert [line.adjusted for line in report.values()] == [False, True]
    memory = reading.get(owner.actor, agent, "b")
    assert (memory.description, memory.full_description) == ("d" * 199 + "…", "d" * 201)
    kept = writing.update(
        owner.actor, agent, name="b", base=1, description=memory.description, body="New"
    )
    assert kept.full_description == "d" * 201
    assert (
        writing.update(owner.actor, agent, name="b", base=2, description="New").full_description
        == ""
    )


def test_a_body_is_split_only_past_64000_and_loses_no_line(run_import, bodies):
    long = "\n\n".join(f"## Section {n}\n\n{f'Line {n}. ' * 200}".strip() for n in range(90))
    report = run_import(
        {"at.md": entry("x" * 64_000), "past.md": entry("x" * 64_001), "long.md": entry(long)}
    )
    assert (report["at.md"].names, report["past.md"].names) == (["at"], ["past", "past-part-2"])
    parts = [bodies()[name] for name in report["long.md"].names]
    assert parts[0].endswith("[[long-part-2]].")
    assert parts[1].startswith("Continued from [[long]].\n\n## Section")
    kept = [
        line
        for part in parts
        for line in part.split("\n")
        if line and not line.startswith("Continued")
    ]
    assert kept == [line for line in long.split("\n") if line]
    assert "Recently deleted" in run_import({"long.md": entry("Short now")})["long.md"].details[0]
    assert "long-part-2" not in bodies()


def test_an_import_past_2000_memories_leaves_nothing_behind(agent, run_import, folder):
    build.fill(agent, 1_998)
    with refused(LimitReached, "Consolidate or forget some first."):
        run_import({"a.md": entry(), "b.md": entry("x" * 64_001)})
    (folder / "a.md").unlink()
    assert len(run_import()["b.md"].names) == 2


def test_limits_on_files_and_bytes(run_import, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_FILES", 2)
    monkeypatch.setattr(limits, "IMPORT_BYTES", 8)
    assert len(run_import({"a.md": "1234", "b.md": "5678"})) == 2
    with refused(LimitReached, "MB"):
        run_import({"b.md": "56789"})
    with refused(LimitReached, "over 2 files"):
        run_import({"b.md": "5", "c.md": "6"})


def test_every_file_is_accounted_for_and_links_do_not_leave_the_folder(run_import, folder, home):
    (home / "private.md").write_text("Private")
    (folder / "link.md").symlink_to(home / "private.md")
    (folder / "linked").symlink_to(home)
    report = run_import(
        {
            "a.md": entry(),
            "._a.md": b"\x00\x05",
            "photo.png": b"x",
            "MEMORY.md": "# Index\n- [A](a.md)",
        }
    )
    outcomes = {path: line.outcome for path, line in report.items()}
    assert outcomes == {"a.md": "created", "MEMORY.md": "index"} | dict.fromkeys(
        ["link.md", "linked", "photo.png"], "skipped"
    )


def test_a_collaborators_import_needs_edit_access_and_counts_as_theirs(
    owner, teammate, agent, run_import
):
    grant = build.grant(agent, teammate, memory="view")
    with refused(Forbidden):
        run_import({"a.md": entry()}, actor=teammate.actor)
    grant.memory_access = "edit"
    grant.save()
    run_import(actor=teammate.actor)
    memory = reading.get(owner.actor, agent, "a")
    assert (memory.author_kind, memory.writer, memory.from_owner) == (
        "import",
        "collaborator",
        False,
    )


def test_a_project_folder_leads_to_its_memory(run_import, home, bodies):
    def remember(place, name):
        place.mkdir(parents=True)
        (place / f"{name}.md").write_text(entry(name))

    project, worktree = home / "my_app v2.0", home / "worktree"
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q", project], check=True)
    subprocess.run([*git, "-C", project, "commit", "-qm", "First", "--allow-empty"], check=True)
    subprocess.run([*git, "-C", project, "worktree", "add", "-q", worktree], check=True)
    (project / "README.md").write_text("Not a memory")
    assert run_import(path=project) == {}
    assert "my-app-v2-0/memory" in from_disk.looked_for([project])
    remember(home / ".claude/projects" / claude_folders.project_key(project) / "memory", "shared")
    remember(home / ".claude/projects" / claude_folders.project_key(worktree) / "memory", "older")
    run_import(path=worktree)
    assert set(bodies()) == {"shared", "older"}
    remember(project / "elsewhere", "moved")
    (project / ".claude").mkdir()
    (project / ".claude/settings.local.json").write_text(
        json.dumps({"autoMemoryDirectory": f"~/{project.name}/elsewhere"})
    )
    run_import(path=project)
    assert set(bodies()) == {"shared", "older", "moved"}


def test_a_renamed_file_makes_no_duplicate(run_import, folder, bodies):
    run_import({"a.md": entry()})
    (folder / "a.md").rename(folder / "b.md")
    assert run_import()["b.md"].outcome == "unchanged"
    assert list(bodies()) == ["a"]


def test_an_unrelated_folder_replaces_nothing_and_a_moved_one_is_followed_once_the_person_says_so(
    run_import, folder, tmp_path, bodies
):
    run_import({"status.md": entry("First project"), "a.md": entry("A"), "b.md": entry("B")})
    other = tmp_path / "other"
    other.mkdir()
    (other / "status.md").write_text(entry("Second project"))
    with refused(Invalid, "Say where"):
        run_import(path=other)
    run_import(path=other, answer="new")
    moved = folder.rename(tmp_path / "moved")
    (moved / "status.md").write_text(entry("First project, later"))
    run_import(path=moved, answer="update")
    assert bodies() == {
        "a": "A",
        "b": "B",
        "status": "First project, later",
        "status-2": "Second project",
    }


def test_a_note_in_the_index_that_starts_with_a_file_name_is_kept(run_import, bodies):
    run_import(
        {"a.md": "Text", "MEMORY.md": "- `a.md` - a pointer\n- `CLAUDE.md` - stays under 100 lines"}
    )
    assert bodies()["memory-notes"] == "- `CLAUDE.md` - stays under 100 lines"


def test_two_projects_that_share_most_files_stay_apart(run_import, folder, tmp_path, bodies):
    run_import(
        {"role.md": entry("Role"), "style.md": entry("Style"), "stack.md": entry("PostgreSQL")}
    )
    other = shutil.copytree(folder, tmp_path / "other")
    (other / "stack.md").write_text(entry("MongoDB"))
    run_import(path=other, answer="new")
    (other / "role.md").write_text(entry("Another role"))
    assert run_import(path=other)["role.md"].outcome == "conflict"
    assert bodies() == {
        "role": "Role",
        "style": "Style",
        "stack": "PostgreSQL",
        "stack-2": "MongoDB",
    }


def test_a_hint_that_only_the_index_has_is_kept(owner, agent, run_import):
    run_import({"a.md": entry(), "MEMORY.md": "- [A](a.md) - Migrate first: always"})
    assert (
        reading.get(owner.actor, agent, "a").origin.extra == "index_hint: 'Migrate first: always'"
    )


def test_a_project_with_its_own_memory_md_and_its_subfolders_lead_to_claude_codes(
    run_import, home, bodies
):
    (build.claude_project(home, "app") / "real.md").write_text(entry())
    for part in (".git", "src"):
        (home / "app" / part).mkdir()
    for name in ("memory.md", "src/README.md"):
        (home / "app" / name).write_text("Not a memory")
    for path in ("app", "app/src"):
        run_import(path=home / path)
    assert list(bodies()) == ["real"]
