"""Runs `onmyradar hook`, from standard input to standard output. It never fails its client."""

import json
import os
import re
import sys
from contextlib import suppress
from typing import Any

from onmyradar import clients
from onmyradar.cli.deadlines import within
from onmyradar.cli.hook.client_event import ClientEvent
from onmyradar.cli.hook.options import Options, read_part

_INPUT_SECONDS = 1  # A caller may leave standard input open and send nothing.
_USUAL = (
    r"(?P<agent> [\w.@+/][^ ]*)?"
    r"( --client (?P<client>\S+))?"
    r"( --part (?P<part>\S+))?"
    r"( --keeps (?P<keeps>\d{5,6}))?"
)


def usual_options(arguments: list[str]) -> Options | None:
    """Parse the arguments that `init` writes, without click, which is slow to import.

    Return None for any other arguments.
    """
    found = re.fullmatch(_USUAL, "".join(f" {argument}" for argument in arguments))
    if not found or found["client"] not in (None, *clients.BY_NAME):
        return None
    part = read_part(found["part"] or "1/1")
    if part is None:
        return None
    agent = (found["agent"] or "").strip()
    return Options(agent, None, found["client"], *part, int(found["keeps"] or 0))


def run(options: Options) -> None:
    # Copilot refuses a command whose hook has crashed.
    with suppress(Exception):
        _answer(options)


def _answer(options: Options) -> None:
    given = _read_input(is_from_a_client=bool(options.client))
    if given is None:
        start = ClientEvent({"hook_event_name": "SessionStart"}, clients.CLAUDE_CODE.name)
        start.client = clients.BY_NAME[options.client or clients.CLAUDE_CODE.name]
        _print("".join(_ask(start, options._replace(keeps=clients.CLAUDE_CODE.hook_size), 1)))
        return
    event = ClientEvent(given, options.client)
    text = _text_for_model(event, options)
    if event.kind == "command" and text.startswith(clients.STOP_OPENING):
        _print(event.client.refusal(event.name, text))
    elif event.kind == "end" and text:
        _print(event.client.question(event.name, text))
    else:
        _print(event.client.reply(event.name, text))


def _text_for_model(event: ClientEvent, options: Options) -> str:
    if not event.kind:
        return ""
    if options.part_count > 1 and event.client is clients.CLAUDE_CODE:
        from onmyradar.cli.hook import relay  # It is slow to import, and only a load needs it.

        key = repr([event.name, event.source, event.conversation, event.subagent_id, event.folders])
        return relay.part_of(
            key, options.part, options.part_count, lambda count: _ask(event, options, count)
        )
    if options.part > 1:
        return ""
    return "".join(_ask(event, options, 1))


def _ask(event: ClientEvent, options: Options, part_count: int) -> list[str]:
    from onmyradar.cli.hook import requests  # A hook that only passes on a part has no need of it.

    return requests.answer(event, options, part_count)


def _read_input(*, is_from_a_client: bool) -> dict[str, Any] | None:
    """Return the event. None means that nothing was sent, and {} that it was not a whole event."""
    if sys.stdin.isatty():
        return None
    data = bytearray()

    def read() -> object:
        # The read is unbuffered, since Python cannot exit while a thread waits on a buffered read.
        while part := os.read(sys.stdin.fileno(), 1 << 20):
            data.extend(part)
            if data.rstrip(b" \t\r\n\0").endswith(b"}"):
                with suppress(ValueError):
                    return json.loads(data.decode(json.detect_encoding(data), errors="replace"))
        return None

    try:
        given = within(_INPUT_SECONDS, read)
    except (OSError, RecursionError):
        if is_from_a_client:  # Its event is late, and may be of any kind.
            return {}
        given = None
    if isinstance(given, dict):
        return given
    if data.strip():
        return {}
    return None


def _print(output: str) -> None:
    if output:
        # Clients read UTF-8, whatever the locale.
        sys.stdout.buffer.write(f"{output}\n".encode(errors="replace"))
        sys.stdout.flush()
