"""Each real client, set up by `init --yes` alone, against a real server and a scripted model."""

import re
import subprocess
from functools import partial
from types import SimpleNamespace

import pytest

from onmyradar.accounts import tokens
from onmyradar.agents import agents
from onmyradar.agents.models import LoadSession, Tally
from onmyradar.memories import pinning, reading, stop_first
from onmyradar.search import meaning
from tests.clients.programs import PROGRAMS, ClaudeCode, Codex, Copilot, Gemini
from tests.clients.stand_in import Call
from tests.support import build
from tests.support.git import Repo
from tests.support.server import Server, environment, environment_of_test_database, run

TASK = "why does the invoice export retry after a webhook timeout?"
FOR_THE_PROMPT = "The invoice export must retry after a webhook timeout, with the same key."
FOR_THE_FILE = "Never reorder the columns in `src/ledger/columns.py`."
FOR_THE_COMMAND = "Take a snapshot before `sh rebuild-stack.sh`, which empties the volume."
ERROR = "fatal: the ledger is locked by another writer"
FOR_THE_ERROR = f"On `{ERROR}`, stop the preview first."
REASON = "That folder holds the only copy of the fixtures"  # Codex drops a last full stop.
PINS = {
    "house-style": "\n".join(f"Rule {number}: keep each function small." for number in range(60)),
    "branches": "Never push to main.",
}
PROMPT = "You work on the shop."


def names_in(request):
    return re.findall(r"^- \[\w+\] (\S+) \(r\d+\) — Note", request.text, re.MULTILINE)


def remember(name, description, body):
    content = {"name": name, "type": "project", "description": description, "body": body}
    return Call("agent_remember", {"session": "SESSION", "action": "create", **content})


@pytest.fixture(scope="session")
def _new_server(django_db_setup, tmp_path_factory, _model_folder):
    """As `make run` starts it: one worker, which searches by meaning."""
    folder = tmp_path_factory.mktemp("server")
    by_meaning = {"ONMYRADAR_SEMANTIC": "on", "ONMYRADAR_MODEL_DIR": str(_model_folder)}
    return partial(Server, folder, environment_of_test_database(folder) | by_meaning, workers=1)


@pytest.fixture
def machine(server, model, owner, token, home):
    """A laptop with the four clients, on which `init` has been run in a project of 100 memories."""
    project = home / "shop"
    (project / "src/ledger").mkdir(parents=True)
    (project / "src/ledger/columns.py").write_text("COLUMNS = []\n")
    subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
    agent = agents.create(owner.actor, name="shop", prompt=PROMPT)
    for number in range(96):
        name = f"note-{number:02}-on-a-part-of-the-system-that-has-a-rather-long-name"
        build.memory(
            owner.actor,
            agent,
            name,
            description=f"Note {number} on one part. {'More on it. ' * 20}"[:200],
        )
    for name, body in (PINS | {"retries": FOR_THE_PROMPT, "columns": FOR_THE_FILE}).items():
        build.memory(owner.actor, agent, name, description=f"Note on {name}", body=body)
    pinning.set_pinned(owner.actor, agent, names=list(PINS), pinned=True)
    meaning.embed_pending()
    programs = {program: program(home, project) for program in PROGRAMS}
    for program in programs.values():
        program.prepare()
        program.variables["ONMYRADAR_HOOK_SECONDS"] = (
            "20"  # How quick a hook is belongs to a benchmark.
        )
    env = environment(home)
    del env["CLAUDE_CONFIG_DIR"]
    for arguments in (["login", server.url, "--token-stdin"], ["init", "--yes"]):
        done = run(env, *arguments, stdin=token, cwd=project)
        assert done.returncode == 0, done.stdout + done.stderr
    return SimpleNamespace(agent=agent, programs=programs, home=home, env=env)


@pytest.fixture(params=PROGRAMS, ids=lambda program: program.title)
def program(request, machine):
    return machine.programs[request.param]


def test_the_whole_load_arrives(program, machine):
    [first] = program.converse("hello")
    assert sorted(names_in(first)) == sorted(machine.agent.memories.values_list("name", flat=True))
    assert len(names_in(first)) == 100
    assert sum(map(len, re.findall(r"^- \[project\] note-.*\n", first.text, re.MULTILINE))) > 25_000
    lines = [line for body in PINS.values() for line in body.splitlines()]
    assert [line for line in [PROMPT, "## Memory rules", *lines] if line not in first.text] == []
    assert [(session.tool, session.pk in first.text) for session in LoadSession.objects.all()] == [
        (program.title, True)
    ]


def test_a_turn_gets_each_text_at_its_moment(program, machine, owner):
    """One turn has them all, because a client takes seconds to start."""
    for name, body in {"stack": FOR_THE_COMMAND, "lock": FOR_THE_ERROR, "runs": REASON}.items():
        build.memory(owner.actor, machine.agent, name, description=f"Note on {name}", body=body)
    stop_first.set_commands(owner.actor, machine.agent, name="runs", commands="sh wipe.sh")
    meaning.embed_pending()
    scripts = {
        "rebuild-stack.sh": "touch built",
        "post.sh": f"test -e tried || {{ touch tried; echo '{ERROR}' >&2; exit 3; }}",
        "wipe.sh": "echo ran >> wiped; echo Wipes: $(grep -c ran wiped)",
    }
    for name, script in scripts.items():
        (program.project / name).write_text(script)
    commands = ["sh rebuild-stack.sh", "sh post.sh", "sh post.sh", "sh wipe.sh", "sh wipe.sh"]

    requests = program.converse(f"{TASK} From now on, be brief.", *map(program.shell, commands))

    def counts(text):
        return [request.text.count(text) for request in requests]

    assert counts(FOR_THE_PROMPT) == [1, 1, 1, 1, 1, 1, 1]
    assert counts("a lasting rule or correction") == [1, 1, 1, 1, 1, 1, 1]
    assert counts("Take a snapshot before") == [0, 1, 1, 1, 1, 1, 1]
    assert counts("stop the preview first") == [0, 0, 1, 1, 1, 1, 1]
    assert counts(REASON) == [0, 0, 0, 0, 1, 1, 1]
    assert counts("Wipes: 1") == [0, 0, 0, 0, 0, 1, 1]
    assert (program.project / "wiped").read_text() == "ran\n"
    assert counts("A command failed and later worked.") == [0, 0, 0, 0, 0, 0, 1]
    assert Tally.objects.get().turns == 1  # Two clients send the question back as a prompt.


def test_an_edit_of_a_cited_value_names_the_memory_that_it_outdates(program, machine, owner):
    Repo(program.project).write("Add a limit", {"limits.py": "MAX_UPLOAD_MB = 50\n"})
    body = "Uploads stop at `MAX_UPLOAD_MB`, which is 50."
    build.memory(owner.actor, machine.agent, "uploads", body=body)
    (program.project / "edit.sh").write_text("sed -i s/50/100/ limits.py")
    requests = program.converse("hello", program.shell("sh edit.sh"))
    told = "- uploads: `MAX_UPLOAD_MB` 50 → 100"
    assert [request.text.count(told) for request in requests] == [0, 0, 1]


def test_a_file_brings_its_memory_once(program):
    read = program.read("src/ledger/columns.py")
    before, after, again = program.converse("hello", read, read)
    assert "COLUMNS = []" in after.text
    assert [request.text.count(FOR_THE_FILE) for request in (before, after, again)] == [0, 1, 1]


def test_a_save_needs_no_question(program, machine, owner):
    first, second = program.converse("hello", remember("ship", "How we deploy", "Run `make ship`."))
    assert first.name_of("agent_remember")
    assert first.name_of("agent_recall")
    assert "Created ship (r1)." in second.text
    saved = reading.get(owner.actor, machine.agent, "ship")
    assert (saved.body, saved.tool) == ("Run `make ship`.", program.title)
    assert LoadSession.objects.get().changes.count() == 1


def test_a_lesson_saved_in_one_client_arrives_in_each_other(machine):
    saver, *others = machine.programs.values()
    lesson = remember("deploy", "Deploy with make ship", "Run `make ship`.")
    saver.converse("remember that we deploy with `make ship`", lesson)
    meaning.embed_pending()
    for other in others:
        assert "Run `make ship`." in other.converse("how do we deploy?")[0].text, other.title


def test_a_resumed_conversation_has_the_load_once_and_what_has_changed(program, machine, owner):
    program.converse("hello")
    build.memory(owner.actor, machine.agent, "later", description="Note that came later")
    [resumed] = program.converse("go on", resume=True)
    assert sorted(names_in(resumed)) == sorted(
        machine.agent.memories.values_list("name", flat=True)
    )
    assert LoadSession.objects.count() == 1


def test_compaction_brings_the_load_again(machine):
    claude = machine.programs[ClaudeCode]
    claude.converse("hello")
    claude.converse("/compact", resume=True)
    [after] = claude.converse("go on", resume=True)
    assert len(names_in(after)) == 100
    assert LoadSession.objects.count() == 1


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        (ClaudeCode, "Agent", {"subagent_type": "general-purpose", "run_in_background": False}),
        (Copilot, "task", {"agent_type": "explore", "name": "look", "mode": "sync"}),
    ],
)
def test_a_subagent_gets_the_pins_and_its_parents_session(machine, client, tool, arguments):
    task = Call(tool, {"description": "Look", "prompt": "Look around."} | arguments)
    _, subagent, _ = machine.programs[client].converse("hello", task)
    assert sorted(names_in(subagent)) == sorted(PINS)
    assert "Rule 59: keep each function small." in subagent.text
    assert LoadSession.objects.get().pk in subagent.text
    assert Tally.objects.get().turns == 1  # Its task is no prompt of the person's.


def test_a_long_body_arrives_in_pages_that_the_client_keeps(program, machine, owner):
    body = "".join(f"Line {number:05} of the long one, né.\n" for number in range(1_900))
    build.memory(owner.actor, machine.agent, "long", body=body)
    lines = []
    offsets = [0]
    for offset in offsets:
        recall = Call("agent_recall", {"session": "SESSION", "name": "long", "offset": offset})
        _, answered = program.converse("hello", recall)
        lines += re.findall(r"Line (\d+) of the long one, né\.", answered.text)
        offsets += map(int, re.findall(r"pass offset=(\d+)", answered.text))
    assert lines == [f"{number:05}" for number in range(1_900)]


@pytest.mark.parametrize("client", [Codex, Gemini])
def test_a_token_in_the_environment_reaches_the_tools(machine, server, owner, client):
    assert run(machine.env, "logout").returncode == 0
    program = machine.programs[client]
    program.variables |= {
        "ONMYRADAR_URL": server.url,
        "ONMYRADAR_TOKEN": tokens.create(owner.actor),
    }
    assert (
        "Created ship"
        in program.converse("hello", remember("ship", "How we deploy", "Ship it."))[1].text
    )


def test_another_project_gets_nothing(program, machine):
    program.project = machine.home / "other"
    subprocess.run(["git", "init", "--quiet", program.project], check=True)
    program.trust()
    [first] = program.converse(TASK)
    assert first.name_of("agent_recall")  # So the client did read our settings here.
    assert ("session: s-" in first.text, names_in(first), LoadSession.objects.count()) == (
        False,
        [],
        0,
    )
