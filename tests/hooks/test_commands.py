"""The events around a shell command, and the end of a turn, in each client's own form."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from onmyradar.agents.models import Tally
from onmyradar.cli.hook import runner
from onmyradar.cli.hook.client_event import ClientEvent
from onmyradar.cli.hook.options import Options
from onmyradar.clients import QUESTION_OPENING
from onmyradar.memories import stop_first
from tests.support import build
from tests.support.server import environment, run

COMMAND = "make rebuild-stack"
FOR_THE_COMMAND = f"Take a snapshot before `{COMMAND}`, which wipes the volume."
ERROR = "fatal: the ledger is locked by another writer"
FOR_THE_ERROR = f"On `{ERROR}`, stop the preview first."
GUARDED = "docker compose down -v"
REASON = "That volume holds the only copy of the fixtures."
# This gives each client's events before a command, after it, and at the end of a turn.
EVENTS = {
    "claude-code": ("PreToolUse", "PostToolUse", "Stop"),
    "codex": ("PreToolUse", "PostToolUse", "Stop"),
    "copilot": ("PreToolUse", "PostToolUse", "Stop"),
    "vscode": ("PreToolUse", "PostToolUse", "Stop"),
    "gemini": ("BeforeTool", "AfterTool", "AfterAgent"),
    "cursor": ("preToolUse", "postToolUse", "stop"),
}
TOOLS = {"gemini": "run_shell_command", "cursor": "Shell", "vscode": "run_in_terminal"}


def add_memories(owner, agent):
    for name, body in {"stack": FOR_THE_COMMAND, "lock": FOR_THE_ERROR, "volume": REASON}.items():
        build.memory(owner.actor, agent, name, description=f"Note on {name}", body=body)
    stop_first.set_commands(owner.actor, agent, name="volume", commands=GUARDED)


def result_of(client, output, code):
    if client == "claude-code" and code:
        return {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {code}\n{output}"}
    status = f"\nExit Code: {code}" if code else ""
    for_gemini = f"Output: {output}{status}\nProcess Group PGID: 7"
    for_copilot = f"{output}\n<shellId: 0 completed with exit code {code}>"
    return {
        "claude-code": {"tool_response": {"stdout": output, "stderr": ""}},
        "gemini": {
            "tool_response": {
                "llmContent": f"<untrusted_context>\n{for_gemini}\n</untrusted_context>"
            }
        },
        "copilot": {"tool_result": {"text_result_for_llm": for_copilot}},
        "cursor": {"tool_output": json.dumps({"exitCode": code, "output": output})},
    }.get(client, {"tool_response": output})


class Hook:
    """Runs the hook in this process, against the real server, and returns what it prints."""

    def __init__(self, folder, monkeypatch, capsys):
        self.client = "claude-code"
        self.folder, self._monkeypatch, self._capsys = folder, monkeypatch, capsys

    def event(self, name, **given):
        return {"session_id": "c", "cwd": str(self.folder), "hook_event_name": name} | given

    def send(self, name, **given):
        self._monkeypatch.setattr(runner, "_read_input", lambda **_: self.event(name, **given))
        runner.run(Options(client=self.client))
        return self._capsys.readouterr().out.strip().removeprefix("{}")

    def tool(self, command):
        return {"tool_name": TOOLS.get(self.client, "Bash"), "tool_input": {"command": command}}

    def before(self, command, **given):
        return self.send(EVENTS[self.client][0], **self.tool(command), **given)

    def after(self, command, output="done", code=0):
        result = result_of(self.client, output, code)
        return self.send(EVENTS[self.client][1], **self.tool(command), **result)

    def end(self, **given):
        return self.send(EVENTS[self.client][2], **given)


@pytest.fixture
def hook(server, token, owner, agent, home, monkeypatch, capsys):
    add_memories(owner, agent)
    (home / ".onmyradar.toml").write_text('agent = "backend"\n')
    monkeypatch.setenv("ONMYRADAR_URL", server.url)
    monkeypatch.setenv("ONMYRADAR_TOKEN", token)
    monkeypatch.setenv("ONMYRADAR_HOOK_SECONDS", "30")
    return Hook(home, monkeypatch, capsys)


def shape(reply, text):
    """Return a reply's keys and values in one line, with TEXT for each that holds `text`."""
    flat = json.loads(reply)
    flat = flat.get("hookSpecificOutput", flat)
    flat.pop("hookEventName", None)
    return " ".join(f"{key}={'TEXT' if text in value else value}" for key, value in flat.items())


@pytest.mark.parametrize("client", EVENTS)
def test_each_client_gets_notes_a_refusal_and_the_question(hook, client):
    hook.client = client
    early, late = hook.before(COMMAND), hook.after(COMMAND)
    if client in ("gemini", "cursor"):
        early, late = late, early
    assert (FOR_THE_COMMAND in early, late, hook.end()) == (True, "", "")

    log = "compiling one more file\n" * 500
    assert FOR_THE_ERROR in hook.after("make post", f"{log}\x1b[31m{ERROR}\x1b[0m", code=2)
    assert hook.end() == hook.after("make post") == ""
    assert hook.end(stop_hook_active=True) == hook.end(loop_count=1) == ""
    assert shape(hook.end(), QUESTION_OPENING) == {
        "claude-code": "additionalContext=TEXT",
        "cursor": "followup_message=TEXT",
    }.get(client, "decision=block reason=TEXT")

    assert shape(hook.before(GUARDED), REASON) == {
        "gemini": "decision=deny reason=TEXT",
        "cursor": "permission=deny user_message=TEXT agent_message=TEXT",
    }.get(client, "permissionDecision=deny permissionDecisionReason=TEXT")
    assert hook.before(GUARDED) == ""


def test_a_pipe_does_not_hide_a_failure_and_other_output_is_not_matched(hook):
    assert hook.after("make docs", ERROR) == ""
    assert FOR_THE_ERROR in hook.after("make post 2>&1 | tail -5", ERROR)


def test_cursors_failure_event_is_evidence_and_uses_up_no_note(hook):
    hook.client = "cursor"
    assert hook.send("postToolUseFailure", **hook.tool(COMMAND), error_message=ERROR) == ""
    assert FOR_THE_COMMAND in hook.after(COMMAND)
    assert hook.end(status="aborted") == ""
    assert "later worked" in hook.end(status="completed")
    assert FOR_THE_ERROR in hook.after("make post", ERROR, code=1)


def test_a_command_is_stopped_once_whatever_else_has_happened(hook, owner, agent):
    stop_first.set_commands(owner.actor, agent, name="stack", commands="make reset")
    assert FOR_THE_COMMAND in hook.before(COMMAND)
    assert "deny" in hook.before("make reset"), "Its memory has come as a note."
    assert "run it again" in hook.before(GUARDED)
    hook.send("SessionStart", source="compact")
    assert "deny" not in hook.before(f"cd app && {GUARDED} 2>&1 | tail")
    assert "deny" in hook.before(f"{GUARDED} db"), "It may have been started along with the first."
    assert ["deny" in hook.before(GUARDED, agent_id="a") for _ in range(2)] == [True, False]
    assert "deny" in hook.before(GUARDED, session_id="another")
    assert "deny" not in hook.before(GUARDED, session_id=""), "It could never pass."
    data = f"cat > a <<EOF\n{'data ' * 3000}\nEOF\n"
    assert "deny" in hook.before(f"{data}{GUARDED} web\n{data}")
    assert "down -v web" not in str(build.every_row())


def test_of_parallel_hooks_one_refuses_and_each_counts(hook, server, token):
    variables = {"ONMYRADAR_URL": server.url, "ONMYRADAR_TOKEN": token}
    env = environment(hook.folder, **variables, ONMYRADAR_HOOK_SECONDS="30")
    events = [hook.event(name, **hook.tool(GUARDED)) for name in ["PreToolUse", "PostToolUse"] * 3]
    with ThreadPoolExecutor(len(events)) as pool:
        results = list(pool.map(lambda event: run(env, "hook", stdin=json.dumps(event)), events))
    assert sum("deny" in result.stdout for result in results) == 1
    assert Tally.objects.get().steps == 3


@pytest.mark.parametrize("off", ["command", "failure", "stop_first", "reminder", "question"])
def test_each_switch_turns_off_only_its_own(hook, off):
    (hook.folder / ".onmyradar.toml").write_text(f'agent = "backend"\nhooks.{off} = false')
    replies = {
        "reminder": hook.send("UserPromptSubmit", prompt="From now on, be brief."),
        "command": hook.before(COMMAND),
        "failure": hook.after(COMMAND, ERROR, code=1) + hook.after(COMMAND),
        "stop_first": hook.before(GUARDED),
        "question": hook.end(),
    }
    assert [switch for switch, reply in replies.items() if not reply] == [off]


def test_notices_and_our_own_question_are_neither_matched_nor_counted(hook):
    for notice in ("<task-notification>", "<system_notification>", QUESTION_OPENING):
        assert hook.send("UserPromptSubmit", prompt=f"{notice} Remember: {FOR_THE_ERROR}") == ""
    typed = "<system-reminder>From now on…</system-reminder>\ngo on"
    replies = [hook.send("UserPromptSubmit", prompt=typed) for _ in range(4)]
    assert [bool(reply) for reply in replies] == [False, False, False, True]


def test_a_long_prompt_keeps_its_start_and_its_end():
    log = "2026-01-01 12:00:00 INFO worker took one more job from the queue\n" * 60
    prompt = ClientEvent({"prompt": f"Look:\n{log}Why is that?"}, None).prompt
    assert (prompt[:5], prompt[-12:], len(prompt) <= 2_000) == ("Look:", "Why is that?", True)


def test_copilots_end_of_turn_is_not_taken_for_vs_codes():
    event = {"hook_event_name": "Stop", "transcript_path": "a", "stop_reason": "end_turn"}
    assert ClientEvent(event, "copilot").client.title == "Copilot"


@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse", "PostToolUseFailure"])
def test_an_everyday_command_imports_nothing_that_could_reach_a_server(tmp_path, name):
    (tmp_path / ".onmyradar.toml").write_text('agent = "backend"\n')
    tool = {"tool_name": "Bash", "tool_input": {"command": "cd a && git status | head -3"}}
    event = json.dumps({"cwd": str(tmp_path), "hook_event_name": name} | tool)
    result = run(environment(tmp_path, PYTHONPROFILEIMPORTTIME="1"), "hook", stdin=event)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert (result.returncode, result.stdout) == (0, "")
    assert imported & {"json", "socket", "django", "platformdirs", "tomllib"} == {"json"}


def test_a_hook_that_cannot_answer_blocks_nothing(hook, monkeypatch):
    assert hook.before(GUARDED, cwd="a\0b") == hook.send("PreToolUse", tool_input=[]) == ""
    monkeypatch.setenv("ONMYRADAR_TOKEN", "unknown")
    assert hook.before(GUARDED) == ""
    monkeypatch.setattr(runner, "ClientEvent", None)  # This stands for a fault of our own.
    assert hook.before(GUARDED) == ""
