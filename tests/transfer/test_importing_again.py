"""Where files go, and what a second import does."""

import shutil

import pytest

from onmyradar.agents import agents, prompts
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.memories import reading, trash, writing
from onmyradar.squads import layers
from onmyradar.squads.models import Company
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.finding import archives
from tests.support import build


@pytest.fixture
def zipped(tmp_path):
    def pack(files, name="memory"):
        (tmp_path / f"{name}.zip").write_bytes(archives.pack(files))
        return tmp_path / f"{name}.zip"

    return pack


def asks(command, *arguments):
    before = build.every_row()
    status, text = command("import", *arguments)
    assert (status, build.every_row()) == (1, before), text
    return text


def test_files_that_name_no_project_ask_for_an_agent(command, zipped):
    assert "--agent NAME" in asks(command, zipped({"memory/a.md": "One"}))


def test_two_projects_of_one_name_do_not_merge(command, write, stored):
    first = write("work/api", {".serena/memories/a.md": "Work"})
    second = write("play/api", {".serena/memories/a.md": "Play"})
    assert "another source" in asks(command, first, second)
    command("import", first)
    assert "--agent NAME" in asks(command, second)
    command("import", second, "--agent", "play")
    write("play/api", {".serena/memories/a.md": "Played", "memory-bank/b.md": "Later"})
    command("import", second)
    assert stored() == {"api": {"a": "Work"}, "play": {"a": "Played", "b": "Later"}}


def test_an_agent_made_by_hand_takes_its_project_and_is_followed_through_a_rename(
    owner, agent, command, write, stored
):
    project = write("backend", {"memory-bank/a.md": "One"})
    command("import", project)
    agents.rename_and_describe(owner.actor, agent, name="server", description="")
    command("import", write("backend", {"memory-bank/a.md": "Two"}))
    assert stored() == {"server": {"a": "Two"}}


@pytest.mark.parametrize(
    ("option", "expected"),
    [("--update", {"a": "Changed"}), ("--add-as-new", {"a": "One", "a-2": "Changed"})],
)
def test_an_upload_that_has_grown_asks_whether_it_is_the_same(
    agent, command, zipped, stored, option, expected
):
    command("import", zipped({"a.md": "One", "b.md": "Two"}), "--agent", "backend")
    added = {f"new-{number}": "New" for number in range(5)}
    grown = zipped(
        {"a.md": "Changed", "b.md": "Two"} | {f"{name}.md": body for name, body in added.items()}
    )
    assert option in asks(command, grown, "--agent", "backend")
    command("import", grown, "--agent", "backend", option)
    assert stored()["backend"] == expected | added | {"b": "Two"}
    assert "7 unchanged" in command("import", grown).text


def test_a_project_that_has_moved_and_grown_is_asked_about(command, write, stored, tmp_path):
    command("import", write("old/shop", {f"memory-bank/{name}.md": name for name in "abc"}))
    shutil.move(tmp_path / "old", tmp_path / "new")
    moved = write("new/shop", {f"memory-bank/{name}.md": name.upper() for name in "cdefghi"})
    assert "--update --agent owner/shop to update shop/memory-bank" in asks(command, moved)
    command("import", moved, "--update")
    assert "".join(body for _, body in sorted(stored()["shop"].items())) == "abCDEFGHI"
    shutil.move(write("new/shop", {"memory-bank/a.md": "Last"}), tmp_path / "store")
    assert "--update --agent owner/shop" in asks(command, tmp_path / "store")
    command("import", tmp_path / "store", "--update")
    assert (list(stored()), stored()["shop"]["a"]) == (["shop"], "Last")


@pytest.mark.parametrize("target", ["folder", "backend.zip"])
def test_an_unrelated_export_replaces_no_prompt_or_brief(
    owner, teammate, stranger, command, tmp_path, target
):
    for person in (teammate, stranger):
        theirs = agents.create(person.actor, name="backend", prompt=f"Prompt of {person}")
        build.brief(person.actor, theirs, body=f"Brief of {person}")
        build.memory(person.actor, theirs, f"of-{person}")
        exporting.export_agent(person.actor, theirs).write_to(tmp_path / str(person) / target)
    command("import", tmp_path / "teammate" / target, "--agent", "mine")
    for _ in range(2):
        assert (
            "2 conflict"
            in command("import", tmp_path / "stranger" / target, "--agent", "mine").text
        )
    mine = agents.get(owner.actor, "mine")
    assert prompts.get(owner.actor, mine).body == "Prompt of teammate"
    assert brief_reading.get(owner.actor, mine, "deploy").brief.body == "Brief of teammate"


def test_only_its_own_export_goes_into_an_agent_of_that_name_unasked(
    owner, teammate, agent, command, tmp_path
):
    theirs = agents.create(teammate.actor, name="backend")
    for person, each in ((owner, agent), (teammate, theirs)):
        build.memory(person.actor, each)
        exporting.export_agent(person.actor, each).write_to(tmp_path / str(person) / "backend.zip")
    assert "another source" in asks(command, tmp_path / "teammate/backend.zip")
    assert "Imported into owner/backend" in command("import", tmp_path / "owner/backend.zip").text


TREE = {
    "memory": "memory/core/dev/note.md",
    "prompt": "squads/core/dev.md",
    "brief": "memory/core/dev/_agent/briefs/deploy.md",
    "layer": "memory/core/goals.md",
}


@pytest.mark.parametrize("side", ["file", "mine"])
def test_one_rule_settles_a_conflict_in_every_kind_of_document(owner, command, write, side):
    def import_saying(text, *options):
        return command(
            "import", write("shop/.agents", dict.fromkeys(TREE.values(), text)), *options
        ).text

    def bodies():
        found = [reading.get(actor, agent, "note"), prompts.get(actor, agent), agent.briefs.get()]
        return {document.body for document in [*found, layers.get(actor, squad, "goals")]}

    import_saying("First")
    actor = owner.actor
    agent = agents.get(actor, "dev")
    squad = agent.seat.squad
    assert "4 updated" in import_saying("Second")
    writing.update(actor, agent, name="note", body="Mine", base=None)
    prompts.save(actor, agent, body="Mine", base=None)
    brief_writing.revise(actor, agent, name="deploy", body="Mine", base=None)
    layers.save(actor, squad, "goals", body="Mine", base=None)
    assert "4 unchanged" in import_saying("Second")
    text = import_saying("Third")
    assert (text.count("mine: Mine"), "file: Third" in text, "--on-conflict" in text, bodies()) == (
        4,
        True,
        True,
        {"Mine"},
    )
    import_saying("Third", "--on-conflict", side)
    assert bodies() == {"Third" if side == "file" else "Mine"}
    assert "4 unchanged" in import_saying("Third")
    assert ("4 updated" if side == "file" else "4 conflict") in import_saying("Fourth")


def test_two_trees_of_one_name_do_not_merge(command, write):
    command("import", write("work/api", {".agents/SYSTEM.md": "Work"}))
    other = write("play/api", {".agents/SYSTEM.md": "Play"})
    assert "--company NAME" in asks(command, other)
    command("import", other, "--company", "play")
    assert "Imported into play." in command("import", other).text
    assert Company.objects.count() == 2


def test_deleted_files_are_listed_and_pruned_on_request(owner, agent, command, write, stored):
    folder = write(
        "memory", {f"{name}.md": name for name in ("stays", "goes", "edited", "unreadable")}
    )
    arguments = ["import", folder, "--agent", "backend"]
    command(*arguments)
    writing.append(owner.actor, agent, name="edited", body="Since")
    for name in ("goes", "edited"):
        (folder / f"{name}.md").unlink()
    (folder / "unreadable.md").write_bytes(b"\x00\x01")
    assert (
        "pruned" not in command("import", folder / "stays.md", "--agent", "backend", "--prune").text
    )
    text = command(*arguments).text
    assert ("gone      goes.md" in text, "--prune" in text, len(stored()["backend"])) == (
        True,
        True,
        4,
    )
    command(*arguments, "--prune")
    assert [memory.name for memory in trash.recently_deleted(owner.actor, agent)] == ["goes"]
    write("memory", {"goes.md": "Back on this branch"})
    command(*arguments)
    assert stored()["backend"]["goes"] == "Back on this branch"
