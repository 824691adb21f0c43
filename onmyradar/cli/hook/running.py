"""`onmyradar hook`. It runs on every prompt, so it imports neither click nor Django where a server answers."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from onmyradar.cli import credential, workspace
from onmyradar.cli.hook.clients import CLIENTS, Heard
from onmyradar.core import limits

PlainLoad = Callable[[str | None, str | None, Path, str], str]

_INPUT_SECONDS = 1  # A caller may leave standard input open and send nothing.
_START_SECONDS = 3
_SECONDS = 0.75


def try_quickly(arguments: list[str], plain_load: PlainLoad) -> bool:
    """Runs the forms that clients are set up with. Any other is for click to read."""
    client = None
    if arguments[-2:-1] == ["--client"] and arguments[-1] in CLIENTS:
        *arguments, _, client = arguments
    if len(arguments) > 1 or any(argument.startswith("-") for argument in arguments):
        return False
    run(arguments[0] if arguments else None, None, client, plain_load)
    return True


def run(agent: str | None, username: str | None, client: str | None, plain_load: PlainLoad) -> None:
    given = _within(_INPUT_SECONDS, _read_input)
    heard = Heard(given, client) if isinstance(given, dict) else None
    if heard is None or not heard.name:
        return _print(plain_load(agent, username, Path(), CLIENTS[client or "claude-code"].name))
    try:
        context = _context(heard, agent, username) if heard.kind else ""
    except Exception:  # A hook never fails its client. The plain load says what is wrong, once, at the start.
        context = plain_load(agent, username, heard.folder, heard.client.name) if heard.kind == "start" else ""
    return _print(heard.reply(context))


def seconds_to_wait() -> float:
    return float(os.environ.get("ONMYRADAR_HOOK_SECONDS") or _SECONDS)


def _context(heard: Heard, agent: str | None, username: str | None) -> str:
    found = workspace.nearest(heard.folder)
    event = found.load_arguments(agent, None)
    if not found.hooks.get(heard.kind, True):
        if heard.kind != "start":
            return ""
        heard.kind = "compact"  # The notes of the other events still have to start afresh.
    if heard.kind != "start" and not event.get("agent"):
        return ""
    if heard.kind == "compact" and heard.text("source") in ("startup", "resume", "fork"):
        return ""
    if own := found.subagents.get(heard.text("agent_type", "agentType")):
        event = {"agent": own, "is_own_agent": heard.kind == "subagent"}
    repository = _repository(heard.folder)
    event |= {
        "kind": heard.kind,
        "conversation": heard.text("conversation_id", "session_id", "sessionId"),
        "listener": heard.text("agent_id", "agentId"),
        "client": heard.client.name,
        "counts_bytes": heard.client.counts_bytes,
        "branch": _branch(repository) if repository else "",
        "is_fresh": heard.text("source") in ("compact", "clear"),
        "prompt": heard.text("prompt")[: limits.HOOK_PROMPT_CHARS] if heard.kind == "prompt" else "",
        "paths": heard.files(repository or found.folder) if heard.kind == "file" else [],
    }
    is_empty = heard.kind in ("prompt", "file") and not (event["prompt"] or event["paths"])
    return "" if is_empty else _ask(event, username)


def _ask(event: dict[str, Any], username: str | None) -> str:
    server = credential.current(username)
    if server is None:
        from onmyradar.cli.start import set_up_django

        set_up_django()
        from onmyradar.cli import in_process

        return in_process.answer(username, event)
    seconds = seconds_to_wait()
    if event["kind"] in ("start", "subagent"):
        seconds = max(seconds, _START_SECONDS)
    context = _within(seconds, lambda: _post(server, event | {"seconds": seconds}))
    if not isinstance(context, str):
        raise ConnectionError(server.url)
    return context


def _post(server: credential.Credential, event: dict[str, Any]) -> object:
    from onmyradar import outgoing

    # A prompt that was cut may end in half an emoji.
    body = json.dumps(event, ensure_ascii=False).encode(errors="replace")
    with outgoing.post(f"{server.url}/api/hook/", server.token, body, {}, seconds=None) as response:
        return json.load(response)["text"]


def _read_input() -> object:
    if sys.stdin.isatty():
        return None
    data = b""
    # Unbuffered, since Python cannot exit while a thread waits on a buffered read.
    while part := os.read(sys.stdin.fileno(), 1 << 20):
        data += part
        if data.rstrip().endswith(b"}"):
            with suppress(ValueError):
                return json.loads(data.decode(json.detect_encoding(data), errors="replace"))
    return json.loads(data)


def _within(seconds: float, work: Callable[[], object]) -> object:
    """None if it fails or takes longer. A socket's timeout would not bound a name lookup."""
    results: list[object] = []

    def attempt() -> None:
        with suppress(Exception):
            results.append(work())

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    return results[0] if results else None


def _repository(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _branch(repository: Path) -> str:
    """Read from git's files, which is quicker than starting git. Blank on a detached head."""
    git = repository / ".git"
    with suppress(OSError, ValueError):
        if git.is_file():  # A worktree.
            git = repository / git.read_text("utf-8").removeprefix("gitdir:").strip()
        return (git / "HEAD").read_text("utf-8").partition("ref: refs/heads/")[2].strip()
    return ""


def _print(output: str) -> None:
    if output:
        sys.stdout.buffer.write(f"{output}\n".encode(errors="replace"))  # Clients read UTF-8, whatever the locale.
        sys.stdout.flush()
