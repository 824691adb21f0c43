"""`onmyradar hook`: from standard input to standard output. It never fails its client."""

import json
import os
import re
import sys
from contextlib import suppress
from typing import Any

from onmyradar import clients
from onmyradar.cli.hook import relay
from onmyradar.cli.hook.deadline import within
from onmyradar.cli.hook.heard import Heard
from onmyradar.cli.hook.options import Options, read_part

_INPUT_SECONDS = 1  # A caller may leave standard input open and send nothing.
_USUAL = r"(?P<agent> [\w.@+/][^ ]*)?( --client (?P<client>\S+))?( --part (?P<part>\S+))?( --keeps (?P<keeps>\d{5,6}))?"


def usual_options(arguments: list[str]) -> Options | None:
    """Read the forms that clients are set up with. Any other is for click, which is slower to import."""
    found = re.fullmatch(_USUAL, "".join(f" {argument}" for argument in arguments))
    if not found or found["client"] not in (None, *clients.BY_NAME):
        return None
    part = read_part(found["part"] or "1/1")
    if part is None:
        return None
    return Options(
        (found["agent"] or "").strip(), None, found["client"], *part, int(found["keeps"] or 0)
    )


def run(options: Options) -> None:
    given = _read_input(is_from_a_client=bool(options.client))
    if given is None:
        start = Heard({"hook_event_name": "SessionStart"}, clients.CLAUDE_CODE.name)
        start.client = clients.BY_NAME[options.client or clients.CLAUDE_CODE.name]
        _print("".join(_ask(start, options._replace(keeps=clients.CLAUDE_CODE.hook_size), 1)))
        return
    heard = Heard(given, options.client)
    _print(heard.client.reply(heard.name, _context(heard, options)))


def _context(heard: Heard, options: Options) -> str:
    if not heard.kind:
        return ""
    if options.part_count > 1 and heard.client is clients.CLAUDE_CODE:
        event = repr(
            [heard.name, heard.source, heard.conversation, heard.subagent_id, heard.folders]
        )
        return relay.part_of(
            event, options.part, options.part_count, lambda count: _ask(heard, options, count)
        )
    return "".join(_ask(heard, options, 1)) if options.part == 1 else ""


def _ask(heard: Heard, options: Options, part_count: int) -> list[str]:
    from onmyradar.cli.hook import asking  # A hook that only passes on a part has no need of it.

    return asking.answer(heard, options, part_count)


def _read_input(*, is_from_a_client: bool) -> dict[str, Any] | None:
    """Return the event. None means that nothing was sent, and {} that it was not a whole event."""
    if sys.stdin.isatty():
        return None
    data = bytearray()

    def read() -> object:
        # Unbuffered, since Python cannot exit while a thread waits on a buffered read.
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
    return {} if data.strip() else None


def _print(output: str) -> None:
    if output:
        sys.stdout.buffer.write(
            f"{output}\n".encode(errors="replace")
        )  # Clients read UTF-8, whatever the locale.
        sys.stdout.flush()
