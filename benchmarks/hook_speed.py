"""Whole processes of `onmyradar hook` and `onmyradar mcp`, against a server with 2,000 memories.

    python -m benchmarks.hook_speed

The peer is the least that a hook in Python can do: start, and fetch /healthz.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import PIPE

from benchmarks import notes, serving
from benchmarks.installation import temporary_installation
from onmyradar.core.limits import HOOK_PARTS

MEMORIES, RUNS = 2_000, 30
PROGRAM = str(Path(sys.executable).with_name("onmyradar"))
HOOK = [PROGRAM, "hook", "--client", "claude-code"]
PEER = [
    sys.executable,
    "-c",
    f"from urllib.request import urlopen; urlopen('{serving.URL}/healthz')",
]


def row(
    label: str,
    commands: list[list[str]],
    events: Iterable[dict[str, object]],
    project: str,
    **variables: str,
) -> None:
    """Start all the commands at once for each event, as a client does, and wait for the last."""
    times, sizes = [], []
    for number, event in enumerate(events):
        given = json.dumps({"session_id": f"{label} {number}", "cwd": project} | event).encode()
        run = partial(subprocess.check_output, input=given, env=os.environ | variables)
        start = time.perf_counter()
        with ThreadPoolExecutor(len(commands)) as pool:
            sizes.append(sum(map(len, pool.map(run, commands))))
        times.append(time.perf_counter() - start)
    print_row(label, times, sizes)


def command_of(number: int) -> str:
    return f"make rebuild-part{number}"


def error_of(number: int) -> str:
    return f"fatal: part{number} is locked by another writer"


def shell_event(name: str, command: str, **more: object) -> dict[str, object]:
    return {"hook_event_name": name, "tool_name": "Bash", "tool_input": {"command": command}} | more


def bridge_row(**variables: str) -> None:
    """Time the bridge from its start until it has listed the tools."""
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "c", "version": "1"},
    }
    times, sizes = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        with subprocess.Popen(
            [PROGRAM, "mcp"], env=os.environ | variables, stdin=PIPE, stdout=PIPE
        ) as bridge:
            for method, params in (("initialize", hello), ("tools/list", {})):
                message = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                bridge.stdin.write(json.dumps(message).encode() + b"\n")
                bridge.stdin.flush()
                answer = bridge.stdout.readline()
            times.append(time.perf_counter() - start)
        assert json.loads(answer)["result"]["tools"]
        sizes.append(len(answer))
    print_row("The bridge", times, sizes)


def print_row(label: str, seconds: list[float], sizes: list[int]) -> None:
    timing = f"{1000 * statistics.median(seconds):.0f} | {1000 * max(seconds):.0f}"
    answered = f"{sum(map(bool, sizes))} of {len(sizes)}"
    print(f"| {label} | {timing} | {answered} | {statistics.median(sizes):,.0f} |", flush=True)


if __name__ == "__main__":
    with temporary_installation() as (owner, agent), tempfile.TemporaryDirectory() as project:
        from onmyradar.accounts import tokens
        from onmyradar.memories import writing
        from onmyradar.search import embedding_model, meaning

        stored = [notes.note(number, 1_000) for number in range(MEMORIES)]
        for number, note in enumerate(stored):
            note["body"] += f"\n\nSee `src/part_{number % RUNS}.py`."
        for number, note in enumerate(stored[:RUNS]):
            note["body"] += f" Before `{command_of(number)}`, stop it, or `{error_of(number)}`."
        writing.create_all(owner.actor, agent, stored)
        if embedding_model.needs_fetching():
            embedding_model.fetch()
        meaning.embed_pending()
        Path(project, ".onmyradar.toml").write_text(f'agent = "{agent}"')
        remote = {"ONMYRADAR_URL": serving.URL, "ONMYRADAR_TOKEN": tokens.create(owner.actor)}
        remote["XDG_CACHE_HOME"] = project
        in_parts = [
            [*HOOK, "--part", f"{number}/{HOOK_PARTS}"] for number in range(1, HOOK_PARTS + 1)
        ]
        starts: list[dict[str, object]] = [{"hook_event_name": "SessionStart"}] * RUNS
        prompts = [
            {"hook_event_name": "UserPromptSubmit", "prompt": note["body"][:120]}
            for note in stored[:RUNS]
        ]
        files = [
            {"hook_event_name": "PostToolUse", "tool_input": {"path": f"src/part_{n}.py"}}
            for n in range(RUNS)
        ]
        commands = [shell_event("PreToolUse", f"cd app && {command_of(n)}") for n in range(RUNS)]
        unknown = [shell_event("PreToolUse", "npm run lint")] * RUNS
        everyday = [shell_event("PreToolUse", "cd app && git status | head")] * RUNS
        failures = [
            shell_event("PostToolUseFailure", "make", error=f"Exit code 2\n{error_of(n)}")
            for n in range(RUNS)
        ]
        successes = [shell_event("PostToolUse", "make", tool_response={"stdout": "ok"})] * RUNS
        print(f"The model: {embedding_model.why_unavailable() or 'on'}\n")
        print("| Event | Median, ms | Slowest | Answered | Bytes |\n|---|---|---|---|---|")
        with serving.server(semantic=embedding_model.is_wanted()):
            row("A first start", [HOOK], starts[:1], project, **remote)
            row("Start, one hook", [HOOK], starts, project, **remote)
            row("The whole load", in_parts, starts, project, **remote)
            row("As many peers", [PEER] * HOOK_PARTS, starts, project)
            bridge_row(**remote)
            row("A prompt", [HOOK], prompts, project, **remote)
            row("A file", [HOOK], files, project, **remote)
            row("A command that has a memory", [HOOK], commands, project, **remote)
            row("A command that has none", [HOOK], unknown, project, **remote)
            row("An everyday command", [HOOK], everyday, project, **remote)
            row("After a command that failed", [HOOK], failures, project, **remote)
            row("After one that worked", [HOOK], successes, project, **remote)
            row(
                "The end of a turn", [HOOK], [{"hook_event_name": "Stop"}] * RUNS, project, **remote
            )
            row("The peer", [PEER], prompts, project)
        row("A prompt, server down", [HOOK], prompts[:5], project, **remote)
        with socket.create_server(("127.0.0.1", serving.PORT)):
            row("A prompt, server hung", [HOOK], prompts[:5], project, **remote)
