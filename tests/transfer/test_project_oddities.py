"""Ways in which real projects differ from what each tool documents."""

import json

import pytest

from onmyradar.agents import agents, prompts
from onmyradar.memories.models import Memory
from onmyradar.transfer.finding import archives

NOTE = "---\ntitle: Tea\ntype: note\npermalink: tea\n---\nSteep it briefly."
ENTITY = {
    "name": "Kiln",
    "entityType": "tool",
    "observations": [{"text": "1. Fires **hot** pots", "at": "noon"}],
}
RELATION = {"from": "Kiln", "to": "Kiln", "relationType": "heats"}


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(json.dumps(line | {"_type": "any"}) for line in (ENTITY, RELATION)),
        json.dumps({"entities": [ENTITY], "relations": [RELATION]}, indent=2),
    ],
)
def test_graphs_as_other_servers_write_them(command, write, content):
    assert "warning" not in command("import", write("app", {"memory.json": content})).text
    memory = Memory.objects.get()
    assert memory.description == "Fires hot pots"
    assert memory.body == "- 1. Fires **hot** pots\n\nRelations:\n\n- heats [[Kiln]]"


def test_another_programs_lines_are_no_entities(command, write):
    assert (
        command("import", write("app", {"memory.jsonl": '{"name": "Ann", "said": "Hello"}'})).status
        == 1
    )


def test_a_guessed_encoding_of_a_graph_is_reported(command, tmp_path):
    entity = {
        "type": "entity",
        "name": "Café",
        "observations": ["Le thé préféré de la société est très léger."],
    }
    (tmp_path / "memory.jsonl").write_bytes(json.dumps(entity, ensure_ascii=False).encode("cp1252"))
    assert "was guessed" in command("import", tmp_path / "memory.jsonl", "--agent", "cafe").text


def test_rules_that_do_not_always_apply_stay_out_of_the_prompt(command, write, stored):
    files = {
        ".github/instructions/css.instructions.md": "Use grid.",
        ".claude/rules/db.md": '---\napplies_to: "db/**"\n---\nIndex keys.',
        "shared/git.md": "Rebase often.",
    }
    project = write("app", files)
    (project / ".github/instructions/git.instructions.md").symlink_to("../../shared/git.md")
    (project / ".github/instructions/far.instructions.md").symlink_to(
        write("far", {"a.md": "Private."}) / "a.md"
    )
    assert "Found only rules, which need --rules." in command("import", project).text
    command("import", project, "--rules")
    assert stored() == {
        "app": {
            "css": "Use grid.",
            "db": "Applies to `db/**`.\n\nIndex keys.",
            "git": "Rebase often.",
        }
    }


def test_the_main_rules_come_first_in_a_prompt_that_cannot_hold_all(owner, command, write):
    project = write(
        "app", {"CLAUDE.md": "Main. " * 6_000, ".claude/rules/side.md": "Side. " * 6_000}
    )
    assert "Import this file by itself" in command("import", project, "--rules").text
    assert "Main." in prompts.get(owner.actor, agents.get(owner.actor, "app")).body
    assert "-> side" in command("import", project / ".claude/rules/side.md").text


@pytest.mark.parametrize(
    "files",
    [
        {"app/memory-bank/tea.md": "Steep it briefly.", "app/memory-bank/.clinerules": "Use tabs."},
        {"app/tea.md": NOTE, "app/more/pot.md": NOTE + " Twice.", "app/.cursorrules": "Use tabs."},
    ],
)
def test_a_rule_among_zipped_notes_hides_none_and_is_left(command, stored, tmp_path, files):
    (tmp_path / "notes.zip").write_bytes(archives.pack(files))
    assert "1 left" in command("import", tmp_path / "notes.zip").text
    assert stored()["app"]["tea"] == "Steep it briefly."


def test_an_index_with_notes_and_a_pointer_out_of_its_folder(command, write):
    index = (
        "# Memory\n\n- [Guide](../../GUIDE.md)\n\n## Ports\n\nUse 81.\n\n## The `ci` job\n"
        "\nIt is slow."
    )
    text = command("import", write("app", {".claude/memory/MEMORY.md": index})).text
    assert "../../GUIDE.md, which is outside the folder" in text
    assert dict(Memory.objects.values_list("name", "description")) == {
        "ports": "Use 81.",
        "the-ci-job": "It is slow.",
    }


def test_a_rule_in_a_memory_folder_is_the_projects(command, write):
    project = write(
        "app", {"memory-bank/tea.md": "Steep it briefly.", "memory-bank/.clinerules": "Use tabs."}
    )
    assert ".clinerules -> the prompt" in command("import", project, "--rules").text


def test_a_graph_with_a_marker_line_and_short_relation_keys(command, write):
    marker = {"type": "_aim", "source": "mcp-knowledge-graph"}
    lines = [marker, ENTITY, {"from": "Kiln", "to": "Kiln", "relation": "heats"}]
    project = write("app", {".aim/memory.jsonl": "\n".join(map(json.dumps, lines))})
    assert "warning" not in command("import", project).text
    assert Memory.objects.get().body.endswith("- heats [[Kiln]]")


def test_the_title_of_an_index_names_no_memory(command, write, stored):
    index = "# MEMORY.md - Long-Term\n\nKeep it short.\n\n## Tea\n\nSteep.\n\n## Pots\n\nWarm."
    command("import", write("app", {"MEMORY.md": index}))
    assert set(stored()["app"]) == {"memory-notes", "tea", "pots"}


@pytest.mark.parametrize(
    ("body", "description"),
    [
        ("## Immediate Objective\nMove the kiln indoors.", "Move the kiln indoors."),
        (
            "**时间：** 2026-02-08 01:50\n**结论：** 窑炉需要每月清理一次",
            "结论： 窑炉需要每月清理一次",
        ),
        ("scope: firing pots in the kiln\napplies_to: cwd=/a; b", "scope: firing pots in the kiln"),
    ],
)
def test_a_description_passes_over_section_headings_and_fields(command, write, body, description):
    command("import", write("app", {"task.md": body}))
    assert Memory.objects.get().description == description


def test_the_manual_in_a_zipped_project_is_not_its_memory(command, tmp_path):
    files = {"app/go.mod": "", "app/README.md": "An app.", "app/docs/api.md": "Call it."}
    (tmp_path / "app.zip").write_bytes(archives.pack(files))
    assert "nothing to import" in command("import", tmp_path / "app.zip").text
