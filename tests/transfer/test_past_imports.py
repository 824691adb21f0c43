"""What an earlier release imported is known again, though files are now read differently."""

import json

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from onmyradar.accounts.models import User
from onmyradar.agents import agents, prompts
from onmyradar.memories.models import Memory
from onmyradar.search import index
from onmyradar.transfer.models import Source
from tests.support import build
from tests.transfer import imported_by_0_1, imported_by_0_2

AS_RELEASED = ("transfer", "0003_release_0_2")
CHANGED = "It has all changed."


@pytest.fixture
def owner(transactional_db):
    """With the key that the rows refer to."""
    return User.objects.create(pk=1, username="owner")


@pytest.fixture(params=[imported_by_0_1, imported_by_0_2], ids=["0.1", "0.2"])
def release(request, owner, tmp_path, monkeypatch):
    """Store the release's rows in the tables of that time, and migrate them."""
    rows = json.loads(
        request.param.ROWS.read_text().replace(imported_by_0_1.PLACEHOLDER, tmp_path.as_posix())
    )
    others = [row for row in rows if not row["model"].startswith("transfer.")]
    (tmp_path / "rows.json").write_text(json.dumps(others))
    call_command("loaddata", tmp_path / "rows.json", ignorenonexistent=True, verbosity=0)
    then = MigrationExecutor(connection).migrate([AS_RELEASED]).apps
    for row in rows:
        if row not in others:
            model = then.get_model(row["model"])
            model.objects.create(
                **{
                    model._meta.get_field(name).attname: value
                    for name, value in row["fields"].items()
                }
            )
    call_command("migrate", verbosity=0)
    index.catch_up()
    monkeypatch.chdir(tmp_path)
    return request.param


def documents():
    """Every row but the importer's own records, and the names by which links resolve."""
    rows = build.every_row()
    return {
        label: rows[label]
        for label in rows
        if not label.startswith(("transfer.", "memories.Alias"))
    }


@pytest.mark.slow
def test_the_same_files_change_nothing_and_a_changed_one_updates_its_document(
    release, owner, command, stored, tmp_path
):
    def again(arguments, changed=()):
        release.write_files(tmp_path, changed)
        result = command("import", *arguments.split())
        assert result.status == 0, result.text
        return result.text

    assert "memories" in Source.objects.get(place=tmp_path / "shop/.serena/memories").name
    before = documents()
    sources = list(Source.objects.order_by("pk").values("pk", "agent", "place"))
    for case, arguments in release.IMPORTS.items():
        text = again(arguments)
        assert "unchanged" in text, case
        assert not [word for word in ("created", "updated", "conflict", "gone") if word in text], (
            text
        )
        assert documents() == before, case
    assert list(Source.objects.order_by("pk").values("pk", "agent", "place")) == sources

    changed = {}
    for arguments, path in [
        ("shop/.serena/memories", "shop/.serena/memories/project_overview.md"),
        ("blog/memory-bank", "blog/memory-bank/activeContext.md"),
        ("synced", "synced/kettle.md"),
        ("left right --agent=both --update", "right/onCall.md"),
        (
            "app/.claude/agent-memory/reviewer --update --agent=" + reviewers_agent(),
            "app/.claude/agent-memory/reviewer/style.md",
        ),
        ("memory.zip --update", "nameless/memory/queue.md"),
        ("garden.zip --update", "zipped/garden/memory-bank/techContext.md"),
    ]:
        names = {agent: set(bodies) for agent, bodies in stored().items()}
        changed[path] = f"{CHANGED} See {len(changed)}."
        assert "1 updated" in again(arguments, changed), path
        assert Memory.objects.get(body=changed[path]).revision == 2
        assert {agent: set(bodies) for agent, bodies in stored().items()} == names

    again("scout.zip --update", {"export/scout/_agent/prompt.md": "You find more."})
    again("acme --update", {"acme/.agents/squads/forge/smith.md": "You shape steel."})
    bodies = [
        prompts.get(owner.actor, agents.get(owner.actor, name)).body for name in ("scout", "smith")
    ]
    assert bodies == ["You find more.", "You shape steel."]
    if release is imported_by_0_2:
        again(
            "team --rules",
            {
                "team/CLAUDE.md": "Use spaces.",
                "team/.claude/memory/MEMORY.md": "## A\n\n1\n\n## B\n\n2",
            },
        )
        assert "Use spaces." in prompts.get(owner.actor, agents.get(owner.actor, "team")).body
        assert stored()["team"]["memory-notes"] == "## A\n\n1\n\n## B\n\n2"
    else:
        north = stored()["north"]
        again("north other/south")
        assert (stored()["north"], stored()["south"]["boats"]) == (
            north,
            "# Boats\n\nNo ferry runs here.",
        )


def reviewers_agent():
    return Memory.objects.get(body__contains="Ask for tests").agent.name
