"""Reads a hook's event, however its client words it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from onmyradar import clients
from onmyradar.core import limits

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
_READ_IN_SHELL = r"(?:^|[;&|\n])\s*(?:cat|sed|head|tail|nl)\s([^;&|\n]*)"
_WORD = r"'([^']+)'|\"([^\"]+)\"|(\S+)"
# Gemini CLI puts the start's reply before the first prompt.
_HOOK_CONTEXT = r"(?s)\A(\s*<hook_context>.*?</hook_context>)+"
# Claude Code sends its own notices as prompts, and Copilot a subagent's task with our reply before
# it.
_NOT_FROM_THE_PERSON = ("<task-notification>", "<system-reminder>", "session: s-")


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
                return value.encode(errors="replace").decode()  # It may end in half an emoji.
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
        prompt = re.sub(_HOOK_CONTEXT, "", self.text("prompt")).strip()
        if prompt.startswith(_NOT_FROM_THE_PERSON):
            return ""
        return prompt[: limits.HOOK_PROMPT_CHARS]

    def files(self, folder: Path, project: Path) -> list[str]:
        """Return the project's files that the tool read or edited, when it ran in `folder`."""
        given = self._given.get("tool_input") or self._given.get("toolInput")
        tool = self.text("tool_name", "toolName").lower()
        if not isinstance(given, dict) or tool.startswith(("mcp", f"{clients.SERVER_NAME}-")):
            return []
        command = str(given.get("command") or given.get("input") or "")
        named = (
            _paths_in(given) + re.findall(_PATCHED, command) + _files_read_in_shell(command, folder)
        )
        inside = []
        for name in named:
            file = folder / name
            if file.resolve().is_relative_to(project.resolve()) and not file.is_dir():
                inside.append(file.as_posix())
        return list(dict.fromkeys(inside))[: limits.HOOK_PATHS]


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


def _files_read_in_shell(command: str, folder: Path) -> list[str]:
    files = []
    for arguments in re.findall(_READ_IN_SHELL, command):
        for spellings in re.findall(_WORD, arguments):
            word = "".join(spellings)
            if len(word) < limits.NAME_CHARS * 3 and (folder / word).is_file():
                files.append(word)
    return files


def _cursor_has_its_own_hook() -> bool:
    """Say whether Cursor is set up. It also runs Claude Code's hooks, and needs only one answer."""
    with suppress(OSError):
        return b"hook --client cursor" in clients.CURSOR.hooks_file.read_bytes()
    return False
