"""Reads a hook's event, however its client words it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from onmyradar import clients
from onmyradar.cli.hook import shell_result
from onmyradar.core import limits, long_texts, shell

_PATH_KEYS = (
    "file_path",
    "filePath",
    "absolute_path",
    "notebook_path",
    "target_file",
    "path",
    "files",
)
_PATCHED = r"(?m)^\*\*\* (?:Update|Add) File: (.+)$"
# An event that is typed by hand may name no tool.
_SHELL_TOOLS = ("bash", "powershell", "shell", "run_shell_command", "run_in_terminal", "")
_EDITING_TOOL = r"edit|write|patch|replace|create"
_FILE_READERS = ("cat", "sed", "head", "tail", "nl")
# Clients put these before what the person typed. Gemini CLI's holds the start's reply.
_ADDED_BY_THE_CLIENT = r"(?s)\A(\s*<(hook_context|system-reminder|ide_\w+)>.*?</\2>)+"
# Clients send their own notices as prompts, and Copilot a subagent's task with our reply before it.
_NOT_FROM_THE_PERSON = (
    r"<(\w+[-_]notification|system[-_]reminder|local-command-\w+|bash-std\w+|hook_prompt"
    r"|teammate-message|turn_aborted)\b|session: s-"
)


class ClientEvent:
    """One event, as a client wrote it. `kind` is blank for one that gets no answer."""

    def __init__(self, given: dict[str, Any], set_up_for: str | None) -> None:
        self._given = given
        self.name = self.text("hook_event_name", "hookEventName")
        self.client = clients.sender_of(given, set_up_for)
        self.kind = self.client.kind_of(self.name, given)
        self.source = self.text("source")
        # In Copilot, a subagent's events carry its own id as the session's.
        self.conversation = self.text(
            "parent_agent_id", "conversation_id", "session_id", "sessionId"
        )
        self.subagent_id = self.text("agent_id", "agentId")
        self.subagent_type = self.text("agent_type", "agentType", "agentName")
        self.tool = self.text("tool_name", "toolName").lower()
        arguments = given.get("tool_input") or given.get("toolInput")
        self._arguments: dict[str, Any] = arguments if isinstance(arguments, dict) else {}
        self._line = ""
        if self.tool in _SHELL_TOOLS:
            self._line = _whole_characters(str(self._arguments.get("command", "")))
        self._commands = shell.commands_in(self._line)
        self.is_failure_event = self.kind == "failure"
        self.kind = self._narrowed(self.kind)
        if (
            self.client is clients.CURSOR
            and set_up_for == clients.CLAUDE_CODE.name
            and _cursor_has_its_own_hook()
        ):
            self.kind = ""

    def text(self, *keys: str) -> str:
        """Return the first of these fields that holds text, or ""."""
        for key in keys:
            value = self._given.get(key)
            if isinstance(value, str) and value:
                return _whole_characters(value)
        return ""

    def _narrowed(self, kind: str) -> str:
        """Return the kind of request that the event needs, or "" if it needs no server."""
        given = self._given
        if kind == "end":
            # The model is already going on at a hook's wish, or the person has cut it short.
            is_repeat = given.get("stop_hook_active") or given.get("loop_count")
            if is_repeat or given.get("status") in ("aborted", "error"):
                return ""
        if kind not in ("command", "file", "failure"):
            return kind
        if given.get("is_interrupt") or given.get("failure_type") == "permission_denied":
            return ""
        if not all(map(shell.is_everyday, self._commands)):
            return "command" if kind == "command" else "result"
        if kind == "file" and any(map(self._named_files, self.folders)):
            return kind
        return ""

    @property
    def folders(self) -> list[Path]:
        roots = self._given.get("workspace_roots")
        if not (isinstance(roots, list) and roots):
            roots = [self.text("cwd")]
        # On Windows, Cursor writes a slash before the drive.
        return [Path(re.sub(r"^/([A-Za-z]:/)", r"\1", str(root))).absolute() for root in roots]

    @property
    def prompt(self) -> str:
        """Return what the person typed, or "" if the prompt is not theirs."""
        prompt = re.sub(_ADDED_BY_THE_CLIENT, "", self.text("prompt")).strip()
        if re.match(_NOT_FROM_THE_PERSON, prompt) or clients.QUESTION_OPENING in prompt:
            return ""
        return long_texts.condensed(prompt, limits.HOOK_PROMPT_CHARS)

    @property
    def command(self) -> str:
        """Return the shell line. A long one loses its data, so that its commands still fit."""
        if len(self._line) <= limits.HOOK_COMMAND_CHARS:
            return self._line
        import shlex  # It is seldom needed.

        lines = []
        for words in self._commands:
            if not shell.is_everyday(words):
                lines.append(shlex.join(word[: limits.DESCRIPTION_CHARS] for word in words))
        return long_texts.condensed("\n".join(lines), limits.HOOK_COMMAND_CHARS)

    @property
    def result(self) -> shell_result.Result:
        last = self._commands[-1]
        may_hide_failure = shell.is_everyday(last) or last[0] == "tee"
        found = shell_result.read(self._given, may_hide_failure=may_hide_failure)
        return found._replace(error=_whole_characters(found.error))

    @property
    def is_edit(self) -> bool:
        return re.search(_EDITING_TOOL, self.tool) is not None

    def files(self, folder: Path, project: Path) -> list[str]:
        """Return the project's files that the tool read or edited, when it ran in `folder`."""
        inside = []
        for name in self._named_files(folder):
            file = folder / name
            if file.resolve().is_relative_to(project.resolve()) and not file.is_dir():
                inside.append(file.as_posix())
        return list(dict.fromkeys(inside))[: limits.HOOK_PATHS]

    def _named_files(self, folder: Path) -> list[str]:
        if self.tool.startswith(("mcp", f"{clients.SERVER_NAME}-")):
            return []
        patch = str(self._arguments.get("command") or self._arguments.get("input") or "")
        named = _paths_in(self._arguments) + re.findall(_PATCHED, patch)
        for program, *arguments in self._commands:
            if program in _FILE_READERS:
                # Unlike `Path.is_file`, this takes a word that is too long to be a name.
                named += [word for word in arguments if os.path.isfile(folder / word)]  # noqa: PTH113
        return named


def _whole_characters(text: str) -> str:
    """Replace half an emoji, in which a text may end that its client has cut."""
    return text.encode(errors="replace").decode()


def _paths_in(given: dict[str, Any]) -> list[str]:
    """Return the paths among a tool's arguments."""
    values = []
    for key in _PATH_KEYS:
        value = given.get(key)
        if isinstance(value, list):
            values.extend(value)
        else:
            values.append(value)
    replacements = given.get("replacements")
    if isinstance(replacements, list):
        values += [each.get("filePath") for each in replacements if isinstance(each, dict)]
    return [value for value in values if isinstance(value, str) and value]


def _cursor_has_its_own_hook() -> bool:
    """Say whether Cursor is set up. It also runs Claude Code's hooks, and needs only one answer."""
    with suppress(OSError):
        return b"hook --client cursor" in clients.CURSOR.hooks_file.read_bytes()
    return False
