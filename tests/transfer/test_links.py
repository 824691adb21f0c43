"""A project's links and settings lead an import only to the project and to its own memory."""

import json
import shutil
import subprocess

import pytest

from onmyradar.operations.sent_import import SentImport
from onmyradar.transfer.finding import from_disk
from onmyradar.transfer.local import claude_folders, local_folders
from tests.support.importing import imported


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def put(file, content="Private"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    return file


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def move_memory(settings_file, place):
    put(settings_file, json.dumps({"autoMemoryDirectory": str(place)}))


def keyed(project):
    key = claude_folders.project_key(project)
    return claude_folders.config_folder() / "projects" / key / "memory"


def texts(project):
    """Return the text of every file that `init` and `import` would send."""
    return {
        file.data.decode() for source in from_disk.find([project]) for file in source.files.values()
    }


@pytest.fixture
def project(home):
    project = home / "app"
    project.mkdir()
    git(project, "init")
    put(keyed(project) / "own.md", "Own")
    return project


@pytest.fixture
def private(home):
    return put(home / "private/memory/diary.md").parent


@pytest.fixture
def assert_left_out(command, stored):
    def check(project, path, target):
        assert texts(project) == {"Own"}
        lines = command("import", project).text.splitlines()
        [line] = [line for line in lines if line.startswith("skipped")]
        assert line.split()[1] == path
        assert f"onmyradar import {target}" in line
        assert list(stored().values()) == [{"own": "Own"}]

    return check


@pytest.mark.parametrize(
    "path",
    [
        ".claude/memory",
        ".claude/agent-memory",
        ".claude/agent-memory/tester",
        ".claude/rules",
        ".cursor/rules",
        ".serena/memories",
        ".agents/memory",
        "memory-bank",
        "packages/api/.claude/memory",
    ],
)
def test_a_linked_folder_is_left_out(project, private, assert_left_out, path):
    link(project / path, private)
    assert_left_out(project, path, private)


@pytest.mark.parametrize("path", [".claude", ".agents", ".serena", "packages/api"])
def test_a_linked_parent_is_left_out(project, private, assert_left_out, path):
    link(project / path, private.parent)
    assert_left_out(project, path, private.parent)


@pytest.mark.parametrize("path", ["CLAUDE.md", ".cursorrules", "memory.jsonl"])
def test_a_linked_file_is_left_out(project, private, assert_left_out, path):
    link(project / path, private / "diary.md")
    assert_left_out(project, path, private / "diary.md")


def test_a_link_to_another_projects_memory_is_left_out(home, project, assert_left_out):
    other = put(keyed(home / "other") / "secret.md").parent
    link(project / ".claude/memory", other)
    assert_left_out(project, ".claude/memory", other)


@pytest.mark.parametrize("place", ["~/private/memory", "../private/memory", "notes"])
def test_a_repositorys_settings_cannot_point_outside(project, private, assert_left_out, place):
    link(project / "notes", private)
    move_memory(project / ".claude/settings.json", place)
    assert_left_out(project, ".claude/settings.json", private)


def test_its_local_settings_cannot_either(project, private, assert_left_out):
    move_memory(project / ".claude/settings.local.json", private)
    assert_left_out(project, ".claude/settings.local.json", private)


@pytest.mark.parametrize(
    "record",
    ["other/.git/worktrees/app", "app/worktrees/app", "x.git/worktrees/app"],
)
def test_a_crafted_git_file_gets_no_other_memory(home, project, assert_left_out, record):
    claimed = (home / record).parents[2]
    other = put(keyed(claimed) / "secret.md").parent
    shutil.rmtree(project / ".git")
    put(project / ".git", f"gitdir: {home / record}")
    # An archive can bring a record that points back, but cannot put it in another repository.
    worktree = project if claimed == home else home / "elsewhere"
    put(home / record / "gitdir", str(worktree / ".git"))
    assert_left_out(project, ".git", other)


def test_an_import_of_nothing_says_what_was_left_out(project, private, command, stored):
    shutil.rmtree(keyed(project))
    link(project / ".claude/memory", private)
    assert command("import", project, "--agent", "app").status == 1
    assert stored() == {}
    assert f"onmyradar import {private}" in "".join(from_disk.left_out(from_disk.find([project])))


def test_a_server_reports_what_was_left_out(owner, project, private):
    link(project / ".claude/memory", private)
    report = imported(
        owner.actor, SentImport(sources=from_disk.find([project]), machine="laptop").received()
    )
    assert sorted(line.outcome for line in report.lines) == ["created", "skipped"]


def test_local_folders_lists_nothing_outside_a_project(admin, project, private, monkeypatch):
    monkeypatch.setattr("onmyradar.installation.is_loopback_only", lambda: True)
    link(project / ".claude/agent-memory/tester", private)
    move_memory(project / ".claude/settings.json", private.parent)
    assert [folder.path for folder in local_folders.folders(admin.actor)] == [keyed(project)]
    names = [each.path.name for each in local_folders.left_out(admin.actor)]
    assert names == ["tester", "settings.json"]


@pytest.mark.parametrize("place", ["a\0b", "\ud800", "loop", 7])
def test_a_setting_that_names_no_folder_is_passed_over(project, place):
    link(project / "loop", "loop")
    put(project / ".claude/settings.json", json.dumps({"autoMemoryDirectory": place}))
    assert texts(project) == {"Own"}


def test_a_named_folder_is_read_even_through_a_link(project, private):
    link(project / ".claude/memory", private)
    assert texts(project / ".claude/memory") == texts(private) == {"Private"}


def test_the_persons_own_settings_are_followed(home, project, private):
    move_memory(home / ".claude/settings.json", private)
    assert texts(project) == {"Own", "Private"}
    move_memory(
        project / ".claude/settings.local.json", put(project / "local/a.md", "Local").parent
    )
    assert texts(project) == {"Own", "Local"}


def test_a_repositorys_setting_does_not_hide_the_persons_own(home, project, private):
    move_memory(home / ".claude/settings.json", put(home / "mine/a.md", "Mine").parent)
    move_memory(project / ".claude/settings.json", private)
    assert texts(project) == {"Own", "Mine"}


def test_the_clients_folder_may_be_a_link(home, project, tmp_path):
    link(home / ".claude", (home / ".claude").rename(tmp_path / "dotfiles"))
    put(home / ".claude/memory/a.md", "Home")
    assert texts(project) == {"Own"}
    assert texts(home) == {"Home"}
    assert [folder.path for folder in claude_folders.discover()] == [keyed(project)]


@pytest.mark.parametrize("is_in_project", [True, False])
def test_a_link_to_the_project_or_its_own_memory_is_followed(project, is_in_project):
    target = project / "docs/notes" if is_in_project else keyed(project)
    put(target / "a.md", "Linked")
    link(project / ".claude/memory", target)
    assert texts(project) == {"Own", "Linked"}
    assert not any(source.skipped for source in from_disk.find([project]))
