"""Reads what a shell command printed and whether it failed, which each client words its own way."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from onmyradar.core import limits, long_texts

_COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]"
_GEMINI_FRAME = r"(?m)^</?untrusted_context>$|^Output: |^Process Group PGID: \d+$"
_GEMINI_STATUS = r"(?m)^(Exit Code|Signal): \w+$"
_COPILOT_STATUS = r"<[^<>\n]*with exit code (-?\d+)>\s*\Z"
_SOUNDS_LIKE_AN_ERROR = r"""(?mx)
    \b(ERROR|FAIL|FAILED|FAILURE|FATAL|Traceback)\b | \bERR! | \b\w*(Error|Exception):
    | (?i:
        \b(error|fatal|panic)(:|\[|\ [A-Z]+\d) | \b[1-9]\d*\ (failed|failing|errors?)\b | \*\*\*\ \[
        | \b(failed\ (to|with)|build\ failed|not\ found|no\ such\ file|denied|refused|timed\ out)\b
        | \b(cannot|could\ not|unable\ to|segmentation\ fault)\b
    )"""


class Result(NamedTuple):
    has_failed: bool
    error: str  # This is the output, unless it is known to hold no error.


def read(given: dict[str, Any], *, may_hide_failure: bool) -> Result:
    """Return the result in an event that follows a command.

    `may_hide_failure` is for a line such as `make | tail`, whose exit code is that of `tail`.
    """
    output, status_is_failure = _output_and_status(given)
    output = re.sub(_COLOURS, "", long_texts.condensed(output, 2 * limits.HOOK_OUTPUT_CHARS))
    output = long_texts.condensed(output.strip(), limits.HOOK_OUTPUT_CHARS)
    if status_is_failure:
        return Result(True, output)
    if status_is_failure is None:
        # Not every error sounds like one, so the memories get to see the output either way.
        return Result(_sounds_like_an_error(output), output)
    if may_hide_failure and _sounds_like_an_error(output):
        return Result(True, output)
    return Result(False, "")


def _sounds_like_an_error(output: str) -> bool:
    return re.search(_SOUNDS_LIKE_AN_ERROR, output) is not None


def _output_and_status(given: dict[str, Any]) -> tuple[str, bool | None]:
    """Return the output, and whether the exit code was a failure. None means that none is given."""
    if error := given.get("error") or given.get("error_message"):  # Claude Code, Cursor
        return re.sub(r"\AExit code \d+\n", "", str(error)), True
    response = given.get("tool_response") or given.get("tool_result") or given.get("tool_output")
    if "tool_output" in given and isinstance(response, str):  # Cursor sends JSON in a string.
        with suppress(ValueError):
            response = json.loads(response)
    if not isinstance(response, dict):  # Codex, VS Code
        return str(response or ""), None
    if "llmContent" in response:
        output = str(response["llmContent"])
        has_failed = bool(re.search(_GEMINI_STATUS, output[-200:]) or response.get("error"))
        return re.sub(_GEMINI_STATUS, "", re.sub(_GEMINI_FRAME, "", output)), has_failed
    if "text_result_for_llm" in response:
        output = str(response["text_result_for_llm"])
        if status := re.search(_COPILOT_STATUS, output[-200:]):
            return output.removesuffix(status[0]), status[1] != "0"
        return output, None
    streams = [str(response[key]) for key in ("stdout", "output", "stderr") if response.get(key)]
    return "\n".join(streams), bool(response.get("exitCode"))
