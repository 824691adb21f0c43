import json
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from django.db import transaction
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from onmyradar.agents import agents, prompts
from onmyradar.agents.models import Agent
from onmyradar.briefs import brief_reading, brief_writing
from onmyradar.context import load
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.memories import pinning, reading, trash, writing
from onmyradar.squads import companies
from onmyradar.squads.models import Company
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.file_set import EXPORT_RECORD
from onmyradar.transfer.finding import from_disk
from tests.support import build
from tests.support.build import refused
from tests.support.importing import imported

FORMS = Path(__file__).parent / "forms/memory"
AWKWARD = [
    "---",
    "\n",
    "\n---\n",
    ": ",
    " #",
    "'",
    '"',
    "\\",
    "[",
    "](a.md)",
    "|",
    ">",
    "- ",
    "&a",
    "*",
    "no",
    "  ",
    "\t",
]
pieces = st.one_of(
    st.sampled_from(AWKWARD), st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8)
)
texts = st.lists(pieces, max_size=12).map("".join)
lines = texts.map(lambda text: "".join(text.splitlines()).strip()).filter(bool)
names = st.one_of(
    st.sampled_from(["memory", "memory-2", "memory-notes", "no", "1", "a--b-"]),
    st.from_regex(r"[a-c][a-c0-9-]{0,63}", fullmatch=True),
)
types = st.sampled_from(["feedback", "user", "project", "reference"])


def through_files(actor, agent, name="copy", target="folder"):
    """Exports, and imports into another agent."""
    with tempfile.TemporaryDirectory() as scratch:
        exporting.export_agent(actor, agent).write_to(Path(scratch, target))
        report = imported(actor, from_disk.find([Path(scratch, target)]), name)
    return agents.get(actor, name), report


def load_order(actor, agent):
    fit = load.gather(actor, agent).fit
    return [(entry.name, entry.pinned) for entry in fit.pinned + fit.listed]


@settings(max_examples=40)
@given(
    st.dictionaries(
        names, st.tuples(types, lines, texts, st.booleans(), st.booleans()), max_size=6
    ),
    texts,
    lines,
    texts,
)
@pytest.mark.slow
def test_export_import_export_gives_the_same_files(
    owner, agent, bot, memories, prompt, description, brief
):
    with transaction.atomic():
        prompts.save(owner.actor, agent, body=prompt, base=1)
        build.brief(owner.actor, agent, description=description, body=brief)
        for name, (type, line, body, by_agent, pinned) in memories.items():
            build.memory(
                bot if by_agent else owner.actor,
                agent,
                name,
                type=type,
                description=line,
                body=body,
            )
            pinning.set_pinned(owner.actor, agent, names=[name], pinned=pinned)
        copy, _ = through_files(owner.actor, agent)
        files = exporting.export_agent(owner.actor, agent).files
        assert exporting.export_agent(owner.actor, copy).files == files
        assert load_order(owner.actor, copy) == load_order(owner.actor, agent)
        for memory in reading.live(owner.actor, copy):
            _, line, body, *_ = memories[memory.name]
            assert (memory.description.split(), memory.body.strip()) == (line.split(), body.strip())
            assert (
                yaml.safe_load(exporting.memory_file(memory).split("\n---\n")[0])["description"]
                == memory.description
            )
        transaction.set_rollback(True)


@pytest.mark.parametrize("target", ["folder", "export.zip"])
def test_imported_files_keep_their_names_and_extra_keys(owner, agent, run_import, folder, target):
    shutil.copytree(FORMS, folder, dirs_exist_ok=True)
    long = f"---\ndescription: {'d' * 300}\n---\n" + "text\n\n" * 20_000
    run_import(
        {"long.md": long, "What? (v2).markdown": "Odd", "sub/Note.md": "One", "SUB/note.md": "Two"}
    )
    build.memory(owner.actor, agent, "memory")
    files = exporting.export_agent(owner.actor, agent).files
    assert {
        "Deploy Notes.MD",
        "archive/old_queue.md",
        "memory-notes.md",
        "memory-2.md",
        "long-part-2.md",
    } < set(files)
    assert len({path.lower() for path in files}) == len(files)
    header = yaml.safe_load(files["project_releases.md"].split("\n---\n")[0])
    assert (header["name"], header["metadata"]) == ("release-train", {"node_type": "memory"})
    assert "d" * 300 in files["long.md"]
    assert max(map(len, files["MEMORY.md"].splitlines())) == 150
    copy, report = through_files(owner.actor, agent, target=target)
    assert report.warnings == []
    assert exporting.export_agent(owner.actor, copy).files == files
    assert {
        line.outcome for line in through_files(owner.actor, agent, "backend", target)[1].lines
    } == {
        "unchanged",
        "index",
    }


def test_an_edited_export_revises_what_has_not_changed_here(owner, agent, run_import, folder):
    build.memory(owner.actor, agent)
    for name in ("deploy", "both", "deleted"):
        build.brief(owner.actor, agent, name)
    exporting.export_agent(owner.actor, agent).write_to(folder)
    (folder / "note.md").write_text((folder / "note.md").read_text() + "Edited")
    assert run_import()["note.md"].outcome == "updated"
    brief_writing.revise(owner.actor, agent, name="both", base=1, body="Edited here")
    brief_writing.delete(owner.actor, agent, name="deleted", typed_name="deleted")
    report = run_import(
        {
            "_agent/prompt.md": "New prompt",
            "_agent/briefs/deploy.md": "New",
            "_agent/briefs/both.md": "New",
        }
    )
    outcomes = [
        report[f"_agent/{name}.md"].outcome
        for name in ("prompt", "briefs/deploy", "briefs/both", "briefs/deleted")
    ]
    assert outcomes == ["updated", "updated", "conflict", "skipped"]
    assert [seen.brief.body for seen in brief_reading.visible(owner.actor, agent)] == [
        "Edited here",
        "New",
    ]


@pytest.mark.parametrize(
    ("share", "written"), [(("view", "edit"), "a.md"), (("edit", "none"), "_agent/briefs/b.md")]
)
def test_each_part_needs_its_own_access(teammate, agent, run_import, share, written):
    build.share(agent, teammate, *share)
    report = run_import({"a.md": "Memory", "_agent/briefs/b.md": "Brief"}, actor=teammate.actor)
    assert {path: line.outcome for path, line in report.items()} == dict.fromkeys(
        report, "skipped"
    ) | {written: "created"}


def test_an_oversized_brief_and_a_broken_manifest_are_skipped_with_the_cause(run_import):
    report = run_import(
        {"_agent/briefs/b.md": "x" * 16_385, "_agent/agent.json": '{"pinned": [1]}'}
    )
    assert "16,385 bytes" in report["_agent/briefs/b.md"].details[0]
    assert "no pins were restored" in report["_agent/agent.json"].details[0]


def test_it_warns_past_200_lines_and_refuses_a_folder_that_is_not_empty(owner, agent, folder):
    build.fill(agent, 198)
    assert exporting.export_agent(owner.actor, agent).warnings == []
    build.memory(owner.actor, agent)
    exported = exporting.export_agent(owner.actor, agent)
    assert "after line 200 of 201" in exported.warnings[0]
    (folder / "mine.txt").write_text("Mine")
    with refused(Invalid, "not empty"):
        exported.write_to(folder)


def test_an_export_imported_back_undoes_nothing_that_was_done_since(
    owner, agent, run_import, folder
):
    for name in ("edited", "both", "deleted"):
        build.memory(owner.actor, agent, name)
    build.brief(owner.actor, agent)
    exporting.export_agent(owner.actor, agent).write_to(folder)
    for name in ("edited", "both"):
        writing.append(owner.actor, agent, name=name, body="Since")
    trash.delete(owner.actor, agent, names=["deleted"])
    report = run_import(
        {
            name: (folder / name).read_text() + "More"
            for name in ("both.md", "_agent/briefs/deploy.md")
        }
    )
    outcomes = [
        report[f"{name}.md"].outcome
        for name in ("edited", "both", "deleted", "_agent/briefs/deploy")
    ]
    assert outcomes == ["unchanged", "conflict", "skipped", "updated"]
    assert reading.live(owner.actor, agent).count() == 2


@pytest.mark.parametrize("target", ["folder", "export.zip"])
def test_an_export_imports_past_the_limit_for_other_files(owner, agent, monkeypatch, target):
    build.memory(
        owner.actor,
        agent,
        full_description="d" * limits.FRONTMATTER_CHARS,
        body="é" * limits.BODY_CHARS,
    )
    monkeypatch.setattr(limits, "IMPORT_BYTES", 1_000)
    copy, _ = through_files(owner.actor, agent, target=target)
    assert (
        exporting.export_agent(owner.actor, copy).files
        == exporting.export_agent(owner.actor, agent).files
    )
    assert limits.MEMORIES_PER_AGENT * len("😀".encode()) * limits.BODY_CHARS < limits.EXPORT_BYTES


def test_the_export_pages_build_nothing(web, owner, agent, monkeypatch):
    build.fill(agent, 199)
    company = companies.create(owner.actor, name="acme")
    monkeypatch.setattr(exporting.Export, "__init__", None)
    assert "first 200 lines" in web.get("/agents/owner/backend/export/").text
    assert "Download zip" in web.get(reverse("company-export-preview", args=[company.pk])).text


def test_an_update_touches_only_unedited_files_of_its_own(owner, agent, command, folder):
    for name in ("changed", "edited", "deleted", "deleted-and-edited", "same", "converted"):
        build.memory(owner.actor, agent, name)
    command("export", folder, "--agent", "backend")
    for name in ("edited.md", "deleted-and-edited.md", "added.md", "mine.txt", "_agent/prompt.md"):
        (folder / name).write_text("By hand")
    (folder / "converted.md").write_bytes(
        (folder / "converted.md").read_bytes().replace(b"\n", b"\r\n")
    )
    untouched = (folder / "same.md").stat().st_mtime_ns
    for name in ("changed", "edited", "converted"):
        writing.append(owner.actor, agent, name=name, body="Since")
    trash.delete(owner.actor, agent, names=["deleted", "deleted-and-edited"])
    build.memory(owner.actor, agent, "added")
    prompts.save(owner.actor, agent, body="A newer prompt", base=None)
    for _ in range(2):
        text = command("export", folder, "--agent", "backend", "--update").text
        assert all(f"Left {name}" in text for name in ("edited.md", "added.md", "_agent/prompt.md"))
    by_hand = {path.name for path in folder.rglob("*.*") if path.read_text() == "By hand"}
    assert by_hand == {"edited.md", "deleted-and-edited.md", "added.md", "mine.txt", "prompt.md"}
    assert [
        "Since" in (folder / f"{name}.md").read_text() for name in ("changed", "converted")
    ] == [True, True]
    assert ((folder / "deleted.md").exists(), (folder / "same.md").stat().st_mtime_ns) == (
        False,
        untouched,
    )
    command("import", folder, "--agent", "backend")
    assert prompts.get(owner.actor, agent).body == "A newer prompt"


def test_a_file_whose_edit_was_discarded_is_updated_again(owner, agent, command, folder):
    build.memory(owner.actor, agent)
    command("export", folder, "--agent", "backend")
    exported = (folder / "note.md").read_bytes()
    (folder / "note.md").write_text("By hand")
    writing.append(owner.actor, agent, name="note", body="Since")
    command("export", folder, "--agent", "backend", "--update")
    (folder / "note.md").write_bytes(exported)
    command("export", folder, "--agent", "backend", "--update")
    assert "Since" in (folder / "note.md").read_text()


def test_an_agent_with_the_same_id_on_another_server_is_another(agent, command, folder):
    command("export", folder, "--agent", "backend")
    Agent.objects.update(name="other", created_at=agent.created_at - timedelta(days=1))
    assert (
        "an export of the agent owner/backend"
        in command("export", folder, "--agent", "other", "--update").text
    )


def test_a_renamed_company_is_the_same_but_not_one_with_its_id_on_another_server(
    owner, command, folder, settings
):
    companies.create(owner.actor, name="acme")
    command("export", folder, "--company", "acme")
    Company.objects.update(name="renamed")
    assert (
        "holds an export of"
        not in command("export", folder, "--company", "renamed", "--update").text
    )
    Company.objects.update(name="other")
    settings.SECRET_KEY = "that of another server"
    assert (
        "an export of the company renamed"
        in command("export", folder, "--company", "other", "--update").text
    )


def test_an_update_refuses_what_is_not_this_agents_export(owner, agent, command, folder, tmp_path):
    agents.create(owner.actor, name="other")
    command("export", folder, "--agent", "other")
    assert (
        "an export of the agent owner/other"
        in command("export", folder, "--agent", "backend", "--update").text
    )
    assert "no earlier export" in command("export", tmp_path, "--agent", "backend", "--update").text


def test_an_update_stays_inside_its_folder(owner, agent, command, folder, tmp_path):
    build.memory(owner.actor, agent)
    command("export", folder, "--agent", "backend")
    outside = (folder / "note.md").rename(tmp_path / "outside.md")
    (folder / "note.md").symlink_to(outside)
    record = json.loads((folder / EXPORT_RECORD).read_text())
    record["files"] |= dict.fromkeys(["../outside.md", str(outside)], record["files"]["note.md"])
    (folder / EXPORT_RECORD).write_text(json.dumps(record))
    before = outside.read_text()
    writing.append(owner.actor, agent, name="note", body="Since")
    assert "Left note.md" in command("export", folder, "--agent", "backend", "--update").text
    assert outside.read_text() == before
