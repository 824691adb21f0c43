"""Whole processes of `onmyradar hook`, against a server with 2,000 memories: python -m benchmarks.hook_speed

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
from pathlib import Path

from benchmarks import notes, serving
from benchmarks.installation import temporary_installation

MEMORIES, RUNS = 2_000, 30
HOOK = [str(Path(sys.executable).with_name("onmyradar")), "hook", "--client", "claude-code"]
PEER = [sys.executable, "-c", f"from urllib.request import urlopen; urlopen('{serving.URL}/healthz')"]


def row(label: str, command: list[str], events: Iterable[dict[str, object]], project: str, **variables: str) -> None:
    times, spoke = [], 0
    for number, event in enumerate(events):
        given = json.dumps({"session_id": f"{label} {number}", "cwd": project} | event).encode()
        start = time.perf_counter()
        done = subprocess.run(command, input=given, env=os.environ | variables, capture_output=True, check=True)
        times.append(1000 * (time.perf_counter() - start))
        spoke += bool(done.stdout)
    print(f"| {label} | {statistics.median(times):.0f} | {max(times):.0f} | {spoke} of {len(times)} |", flush=True)


if __name__ == "__main__":
    with temporary_installation() as (owner, agent), tempfile.TemporaryDirectory() as project:
        from onmyradar.accounts import tokens
        from onmyradar.memories import writing
        from onmyradar.search import embedding_model, meaning

        stored = [notes.note(number, 1_000) for number in range(MEMORIES)]
        for number, note in enumerate(stored):
            note["body"] += f"\n\nSee `src/part_{number % RUNS}.py`."
        writing.create_all(owner.actor, agent, stored)
        if embedding_model.needs_fetching():
            embedding_model.fetch()
        meaning.embed_pending()
        Path(project, ".onmyradar.toml").write_text(f'agent = "{agent}"')
        remote = {"ONMYRADAR_URL": serving.URL, "ONMYRADAR_TOKEN": tokens.create(owner.actor)}
        prompts = [{"hook_event_name": "UserPromptSubmit", "prompt": note["body"][:120]} for note in stored[:RUNS]]
        files = [{"hook_event_name": "PostToolUse", "tool_input": {"path": f"src/part_{n}.py"}} for n in range(RUNS)]
        print(f"The model: {embedding_model.why_unavailable() or 'on'}\n")
        print("| Event | Median, ms | Slowest | Answered |\n|---|---|---|---|")
        with serving.server(semantic=embedding_model.is_wanted()):
            row("A first start", HOOK, [{"hook_event_name": "SessionStart"}], project, **remote)
            row("Start", HOOK, [{"hook_event_name": "SessionStart"}] * RUNS, project, **remote)
            row("A prompt", HOOK, prompts, project, **remote)
            row("A file", HOOK, files, project, **remote)
            row("The peer", PEER, prompts, project)
        row("A prompt, server down", HOOK, prompts[:5], project, **remote)
        with socket.create_server(("127.0.0.1", serving.PORT)):
            row("A prompt, server hung", HOOK, prompts[:5], project, **remote)
