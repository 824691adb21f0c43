"""What release 0.1 imported is known again, though files are now found, named and described differently."""

import pytest
from django.core.management import call_command

from onmyradar.accounts.models import User
from onmyradar.agents import agents, prompts
from onmyradar.memories.models import Memory
from onmyradar.search import index
from tests.support import build
from tests.transfer.imported_by_0_1 import IMPORTS, PLACEHOLDER, ROWS, write_files


@pytest.fixture
def owner(db):
    """With the key that the rows refer to."""
    return User.objects.create(pk=1, username="owner")


@pytest.fixture
def again(owner, command, tmp_path, monkeypatch):
    """Changes these files, and runs the import."""
    rows = tmp_path / "rows.json"
    rows.write_text(ROWS.read_text().replace(PLACEHOLDER, tmp_path.as_posix()))
    call_command("loaddata", rows, ignorenonexistent=True, verbosity=0)
    monkeypatch.chdir(tmp_path)

    def run(arguments, changed=()):
        write_files(tmp_path, changed)
        result = command("import", *arguments.split())
        assert result.status == 0, result.text
        return result.text

    return run


def documents():
    """Every row but the importer's own records, and the names by which links resolve."""
    rows = build.every_row()
    return {label: rows[label] for label in rows if not label.startswith(("transfer.", "memories.Alias"))}


def test_importing_it_again_changes_nothing(again):
    index.catch_up()  # As an upgrade does.
    before = documents()
    for case, arguments in IMPORTS.items():
        text = again(arguments)
        assert "unchanged" in text, case
        assert not [word for word in ("created", "updated", "conflict", "gone") if word in text], text
        assert documents() == before, case


@pytest.mark.parametrize(
    ("arguments", "path", "agent_name", "name"),
    [
        (IMPORTS["serena"], "shop/.serena/memories/project_overview.md", "memories", "project-overview"),
        (IMPORTS["camel case"], "blog/memory-bank/activeContext.md", "memory-bank", "activecontext"),
        (IMPORTS["two headers"], "synced/kettle.md", "synced", "kettle"),
        (IMPORTS["two folders into a named agent"], "right/onCall.md", "both", "oncall"),
        (IMPORTS["subagents"], "app/.claude/agent-memory/reviewer/style.md", "agent-memory", "style"),
        ("memory.zip --update", "nameless/memory/queue.md", "imported", "queue"),
        ("garden.zip --update", "zipped/garden/memory-bank/techContext.md", "garden", "techcontext"),
    ],
)
def test_a_changed_file_updates_its_memory_under_its_stored_name(again, stored, arguments, path, agent_name, name):
    expected = stored()
    expected[agent_name][name] = "It has all changed."
    assert "was taken" not in again(arguments, {path: "It has all changed."})
    assert stored() == expected
    assert Memory.objects.get(name=name).revision == 2


def test_a_changed_prompt_updates_its_agents(owner, again):
    again(IMPORTS["zipped export"], {"export/scout/_agent/prompt.md": "You find more."})
    again(IMPORTS["tree"], {"acme/.agents/squads/forge/smith.md": "You shape steel."})
    bodies = [prompts.get(owner.actor, agents.get(owner.actor, name)).body for name in ("scout", "smith")]
    assert bodies == ["You find more.", "You shape steel."]


def test_another_folder_does_not_join_those_that_went_in_together(again, stored):
    before = stored()["north"]
    again("north other/south")
    assert stored()["north"] == before
    assert "south" in stored()
