import re

import pytest

from onmyradar.agents import access, agents, prompts
from onmyradar.context import load
from onmyradar.memories import pinning, reading
from onmyradar.sharing import ownership
from onmyradar.squads import companies, layers
from onmyradar.transfer.exporter import tree_export
from onmyradar.transfer.finding import from_disk
from tests.support import build
from tests.support.importing import imported

DOCUMENTED = {
    "config/SYSTEM.md": "Be careful.",
    "memory/company/strategy.md": "Grow.",
    "memory/daily-briefing.md": "News.",
    "memory/research/goals.md": "Find things.",
    "memory/research/active-work.md": "Looking.",
    "memory/research/feedback.md": "Good.",
    "memory/research/analyst/state.md": "Half-way.",
    "squads/research/analyst.md": (
        "---\nname: Analyst\nrole: Evaluator\nmodel: large\n---\n\nYou analyse."
    ),
}
STRAYING = {
    "SYSTEM.md": "Be careful.",
    "company.md": "Who we are.",
    "memory/company/directives.md": "What to do.",
    "memory/company/priorities.md": "Company priorities.",
    "memory/company/manager/state.md": "Managing.",
    "memory/research/priorities.md": "First this.",
    "memory/research/goals.md": "Find things.",
    "memory/research/_squad/learnings.md": "Learned.",
    "memory/research/lead/learnings.md": "Lead's learnings.",
    "memory/research/lead/executions.md": "Ran twice.",
    "memory/research/lead/reports/latest.md": "A report.",
    "memory/research/lead/log.json": "{}",
    "memory/_shared/notes.md": "Shared.",
    "memory/_squad/x/state.md": "Not a squad.",
    "squads/research/SQUAD.md": "About the squad.",
    "squads/research/lead.md": "---\nrole: Runs the squad\n---\nYou lead research.",
    "squads/research/web-scanner.md": "You scan.",
    "squads/sales/lead.md": "You lead sales.",
    "squads/sales/eval.md": "You judge.",
}


@pytest.fixture
def import_tree(owner, tmp_path):
    def run(files):
        for name, content in files.items():
            path = tmp_path / "My Project/.agents" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        return {
            line.path.removeprefix(".agents/"): line
            for line in imported(owner.actor, from_disk.find([tmp_path / "My Project"])).lines
        }

    return run


def seats(person):
    return {
        agent.name: (agent.seat.squad.name, agent.seat.role)
        for agent in access.agents_for(person.actor)
    }


def loads(person):
    """Without what must differ in another installation: the owner, revisions, writers and ages."""
    texts = {
        agent.name: load.gather(person.actor, agent).text("")
        for agent in access.agents_for(person.actor)
    }
    return {name: re.sub(rf"{person}/|r\d+\)| · \w+", "", text) for name, text in texts.items()}


def test_the_documented_shape(owner, import_tree):
    assert {line.outcome for line in import_tree(DOCUMENTED).values()} == {"created"}
    assert seats(owner) == {"analyst": ("research", "evaluator")}
    text = loads(owner)["analyst"]
    parts = [
        "You analyse.",
        "my-project/research",
        "Be careful.",
        "Grow.",
        "Find things.",
        "Looking.",
        "Half-way.",
        "Good.",
        "News.",
    ]
    assert sorted(parts, key=text.index) == parts


def test_the_strays(owner, import_tree):
    report = import_tree(STRAYING)
    assert set(report) == set(STRAYING)
    skipped = {
        "memory/research/lead/log.json",
        "memory/company/directives.md",
        "memory/_shared/notes.md",
        "memory/_squad/x/state.md",
        "squads/research/SQUAD.md",
    }
    assert {path for path, line in report.items() if line.outcome != "created"} == skipped
    assert seats(owner) == {
        "manager": ("company", "worker"),
        "research-lead": ("research", "lead"),
        "web-scanner": ("research", "scanner"),
        "sales-lead": ("sales", "lead"),
        "eval": ("sales", "evaluator"),
    }
    written = {
        (layer.holder.name, layer.kind): layer.body for layer in layers.everywhere(owner.actor)
    }
    assert written["my-project", "strategy"] == "Who we are."
    assert (
        written["research", "goals"] == "## Goals\n\nFind things.\n\n## Priorities\n\nFirst this."
    )
    assert (written["company", "goals"], written["research", "learnings"]) == (
        "Company priorities.",
        "Learned.",
    )
    memories = reading.live(owner.actor, agents.get(owner.actor, "research-lead"))
    assert {memory.name for memory in memories} == {"learnings", "executions", "latest"}


@pytest.mark.parametrize("files", [DOCUMENTED, STRAYING], ids=["documented", "straying"])
@pytest.mark.parametrize("target", ["my-project", "my-project.zip"])
def test_a_tree_imports_once_and_survives_export_and_import(
    owner, teammate, import_tree, tmp_path, files, target
):
    import_tree(files)
    before = build.every_row()
    assert {line.outcome for line in import_tree({}).values()} <= {"unchanged", "skipped"}
    assert build.every_row() == before
    agent = access.agents_for(owner.actor).first()
    build.brief(owner.actor, agent)
    build.memory(build.session(owner, agent), agent, "state")
    pinning.set_pinned(owner.actor, agent, names=["state"], pinned=True)
    exported = tree_export.export_company(owner.actor, companies.named(owner.actor, "my-project"))
    exported.write_to(tmp_path / target)
    report = imported(teammate.actor, from_disk.find([tmp_path / target]))
    assert "skipped" not in report.summary
    assert loads(teammate) == loads(owner)
    assert (
        tree_export.export_company(
            teammate.actor, companies.named(teammate.actor, "my-project")
        ).files
        == exported.files
    )


def test_an_unrelated_agent_of_the_same_name_is_left_alone_and_a_deleted_one_stays_deleted(
    owner, import_tree
):
    agents.create(owner.actor, name="analyst")
    import_tree(DOCUMENTED)
    assert companies.seat_of(agents.get(owner.actor, "analyst")) is None
    agents.delete(owner.actor, agents.get(owner.actor, "research-analyst"))
    assert import_tree({})["squads/research/analyst.md"].outcome == "skipped"


def test_shared_learnings_an_unknown_role_and_a_prompts_own_frontmatter_go_in_and_out(
    owner, teammate, import_tree, tmp_path
):
    import_tree(
        {
            "SYSTEM.md": "Loaded.",
            "config/SYSTEM.md": "Not loaded.",
            "memory/core/shared/learnings.md": "Learned.",
            "squads/core/boss.md": "---\nrole: coo\n---\nYou run it.",
        }
    )
    assert seats(owner) == {"boss": ("core", "worker")}
    prompt = "---\nname: Boss\ndescription: Its own\n---\n\nYou run it."
    prompts.save(owner.actor, agents.get(owner.actor, "boss"), body=prompt, base=None)
    exported = tree_export.export_company(owner.actor, companies.named(owner.actor, "my-project"))
    assert exported.files[".agents/config/SYSTEM.md"] == "Loaded.\n"
    assert exported.files[".agents/memory/core/shared/learnings.md"] == "Learned.\n"
    assert exported.files[".agents/squads/core/boss.md"].startswith("---\nrole: coo\n---\n")
    exported.write_to(tmp_path / "copy")
    imported(teammate.actor, from_disk.find([tmp_path / "copy"]))
    assert prompts.get(teammate.actor, agents.get(teammate.actor, "boss")).body == prompt


def test_the_name_of_a_transferred_agent_is_not_taken(owner, teammate, import_tree):
    ownership.transfer_agent(
        owner.actor, agents.create(owner.actor, name="analyst"), username="teammate"
    )
    import_tree(DOCUMENTED)
    assert companies.seat_of(agents.get(owner.actor, "research-analyst"))
