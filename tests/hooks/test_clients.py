"""Each client's documented input, through the real command and a real server. tests/clients runs
the clients.
"""

import json
import socket
import subprocess
from subprocess import PIPE

import pytest

from onmyradar.agents import agents
from onmyradar.agents.models import LoadSession
from onmyradar.cli.hook.client_event import ClientEvent
from tests.hooks.test_answers import FACT, PROMPT
from tests.support import build
from tests.support.server import COMMAND, environment, free_port, run


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/fix/retries\n")
    (folder / "src/billing").mkdir(parents=True)
    (folder / "src/billing/export.py").touch()
    (folder / ".onmyradar.toml").write_text('agent = "backend"\n')
    return folder


@pytest.fixture
def hook(server, token, owner, agent, tmp_path):
    build.fill(agent, 150)
    agent.memories.update(description="Описание заметки, которая занимает место")
    build.memory(
        owner.actor, agent, name="retries", description="Invoice export retries", body=FACT
    )
    env = environment(
        tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token, ONMYRADAR_HOOK_SECONDS="30"
    )

    def hook(event, *arguments):
        result = run(env, "hook", *arguments, stdin=json.dumps(event), cwd=tmp_path)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return hook


def context_of(output, event):
    [(key, specific)] = json.loads(output).items()
    assert (key, list(specific)) == ("hookSpecificOutput", ["hookEventName", "additionalContext"])
    assert specific["hookEventName"] == event
    return specific["additionalContext"]


@pytest.mark.parametrize(("tool", "extra"), [("Claude Code", {}), ("Codex", {"model": "gpt-5"})])
def test_claude_code_and_codex(hook, project, tool, extra):
    def send(name, **given):
        return hook(
            {"session_id": "c", "cwd": str(project), "hook_event_name": name} | extra | given
        )

    start = send("SessionStart", source="startup")
    assert 8_500 < len(start.encode() if tool == "Codex" else start) <= 10_000
    assert FACT in context_of(send("UserPromptSubmit", prompt=PROMPT), "UserPromptSubmit")
    read = (
        {"command": "sed -n 1,9p src/billing/export.py"}
        if extra
        else {"file_path": "src/billing/export.py"}
    )
    assert (
        send("PostToolUse", tool_input=read)
        == send("UserPromptSubmit", prompt="thanks")
        == send("Stop")
        == ""
    )
    assert send("SessionStart", source="compact").split()[:2] == start.split()[:2]
    assert FACT in context_of(send("PostToolUse", tool_input=read), "PostToolUse")
    inner = context_of(send("SubagentStart", agent_id="a", agent_type="Explore"), "SubagentStart")
    assert inner.split()[:2] == start.split()[:2]
    assert list(LoadSession.objects.values_list("tool", "branch")) == [(tool, "fix/retries")]


@pytest.mark.parametrize("arguments", [("--client", "cursor"), ("--client", "claude-code")])
def test_cursor_also_through_claude_codes_settings(hook, project, arguments):
    def send(name, **given):
        usual = {"conversation_id": "c", "workspace_roots": [str(project)], "cursor_version": "2.4"}
        return json.loads(hook(usual | {"hook_event_name": name} | given, *arguments))

    assert 8_500 < len(send("sessionStart")["additional_context"]) <= 10_000
    assert send("beforeSubmitPrompt", prompt=PROMPT) == {}
    read = {"file_path": str(project / "src/billing/export.py")}
    assert FACT in send("postToolUse", tool_input=read)["additional_context"]
    assert LoadSession.objects.get().tool == "Cursor"


def test_cursor_is_answered_once_where_both_clients_are_set_up(home):
    (home / ".cursor").mkdir()
    (home / ".cursor/hooks.json").write_text('{"command": "onmyradar hook --client cursor"}')
    event = {"cursor_version": "2.4", "hook_event_name": "sessionStart"}
    assert [ClientEvent(event, client).kind for client in ("cursor", "claude-code")] == [
        "start",
        "",
    ]


def test_vs_code(hook, project):
    def send(name, **given):
        return hook({"sessionId": "c", "cwd": str(project), "hookEventName": name} | given)

    assert context_of(send("SessionStart"), "SessionStart").startswith("session: ")
    assert send("UserPromptSubmit", prompt=PROMPT) == ""
    assert FACT in context_of(
        send("PostToolUse", tool_input={"files": ["src/billing/export.py"]}), "PostToolUse"
    )
    assert LoadSession.objects.get().tool == "VS Code"


def test_gemini_cli(hook, project):
    def send(name, **given):
        return hook(
            {"session_id": "c", "cwd": str(project), "timestamp": "t", "hook_event_name": name}
            | given
        )

    assert context_of(send("SessionStart", source="startup"), "SessionStart").startswith(
        "session: "
    )
    assert FACT in context_of(send("BeforeAgent", prompt=PROMPT), "BeforeAgent")
    read = {"file_path": "src/billing/export.py"}
    assert send("PreCompress", trigger="auto") == send("AfterTool", tool_input=read) == ""
    assert send("PreCompress", trigger="manual") == ""
    assert FACT in context_of(send("AfterTool", tool_input=read), "AfterTool")
    assert "You work on the API." in context_of(send("BeforeAgent", prompt="go on"), "BeforeAgent")
    assert LoadSession.objects.get().tool == "Gemini CLI"


def test_copilot(hook, project):
    def send(name, **given):
        event = {"session_id": "c", "cwd": str(project), "timestamp": "t", "hook_event_name": name}
        return json.loads(hook(event | given, "--client", "copilot"))

    assert "] filler-0 " in send("SessionStart", source="new")["additionalContext"]
    assert list(send("UserPromptSubmit", prompt=PROMPT)) == ["additionalContext"]
    assert LoadSession.objects.get().tool == "Copilot"


@pytest.mark.parametrize(
    "given", ['{"hook_event_name": "UserPromptSubmit", "prompt": "cut sh', "[]", "text"]
)
def test_input_that_is_not_a_whole_event_prints_no_load(
    server, token, agent, project, tmp_path, given
):
    env = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)
    result = run(env, "hook", stdin=given, cwd=project)
    assert (result.returncode, result.stdout, LoadSession.objects.count()) == (0, "", 0)


def test_the_workspace_file_switches_events_off_and_maps_subagents(hook, project, owner):
    def send(name, **given):
        return hook({"session_id": "c", "cwd": str(project), "hook_event_name": name} | given)

    file = project / ".onmyradar.toml"
    file.unlink()
    assert (
        send("SessionStart")
        == send("UserPromptSubmit", prompt=PROMPT)
        == send("SubagentStart", agent_id="a")
        == ""
    )
    assert not LoadSession.objects.exists()
    agents.create(owner.actor, name="critic")
    file.write_text(
        'agent = "backend"\nhooks = {prompt = false, start = false}\nsubagents.reviewer = "critic"'
    )
    assert send("UserPromptSubmit", prompt=PROMPT) == send("SessionStart", source="startup") == ""
    assert "# owner/critic (prompt" in send("SubagentStart", agent_id="a", agent_type="reviewer")
    file.write_text("hooks.promt = false")
    assert send("UserPromptSubmit", prompt=PROMPT) == ""
    assert "write it like this: hooks.file = false" in send("SessionStart")


def test_with_the_server_down_or_hung_a_prompt_gets_silence(project, tmp_path):
    event = json.dumps(
        {"cwd": str(project), "hook_event_name": "UserPromptSubmit", "prompt": PROMPT}
    )
    with socket.create_server(("127.0.0.1", 0)) as hung:
        for port in (free_port(), hung.getsockname()[1]):
            env = environment(
                tmp_path, ONMYRADAR_URL=f"http://127.0.0.1:{port}", ONMYRADAR_TOKEN="t"
            )
            result = run(env | {"PYTHONPROFILEIMPORTTIME": "1"}, "hook", stdin=event)
            imported = {line.split()[-1] for line in result.stderr.splitlines()}
            assert (result.returncode, result.stdout) == (0, "")
            assert imported & {"click", "django", "rapidfuzz", "tomllib"} == {"tomllib"}


def test_without_a_server_it_answers_from_the_data_folder(server, hook, project):
    event = {
        "session_id": "c",
        "cwd": str(project),
        "hook_event_name": "UserPromptSubmit",
        "prompt": PROMPT,
    }
    assert FACT in run(server.env, "hook", "--user", "owner", stdin=json.dumps(event)).stdout


def test_an_input_that_stays_open_and_empty_is_no_event(server, token, agent, tmp_path):
    env = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token)
    with subprocess.Popen(
        [*COMMAND, "hook", "backend"], env=env, stdin=PIPE, stdout=PIPE
    ) as process:
        assert process.wait(60) == 0
        assert process.stdout.read().startswith(b"session: ")


@pytest.mark.parametrize(
    ("tool", "given", "is_found"),
    [
        (
            "apply_patch",
            {"command": "*** Begin Patch\n*** Update File: src/billing/export.py\n@@"},
            True,
        ),
        ("Bash", {"command": "ls && cat 'src/billing/export.py' | wc"}, True),
        ("Bash", {"command": "rm src/billing/export.py"}, False),
        ("Grep", {"path": "src/billing"}, False),
        ("Read", {"file_path": "../elsewhere/src/billing/export.py"}, False),
        ("mcp__onmyradar__agent_recall", {"path": "src/billing/export.py"}, False),
    ],
)
def test_which_files_a_tool_touched(project, tool, given, is_found):
    heard = ClientEvent({"cwd": str(project), "tool_name": tool, "tool_input": given}, None)
    assert heard.files(project, project) == [f"{project}/src/billing/export.py"] * is_found


def test_a_server_on_this_machine_is_reached_without_the_proxy(
    server, token, agent, project, tmp_path
):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = {
            "http_proxy": f"http://127.0.0.1:{refusing.getsockname()[1]}",
            "no_proxy": "",
            "NO_PROXY": "",
        }
        env = environment(tmp_path, ONMYRADAR_URL=server.url, ONMYRADAR_TOKEN=token, **proxy)
        assert "You work on the API." in run(env, "load", "backend").stdout
        assert "owner/backend" in run(env, "agent", "list").stdout


def test_a_mistyped_option_does_not_block_the_prompt(tmp_path):
    result = run(environment(tmp_path), "hook", "--client", "claude")
    assert (result.returncode, "claude-code" in result.stderr) == (1, True)
