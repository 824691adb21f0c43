"""How each coding client words a hook's event, and what it takes as a reply."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from onmyradar.core import limits


class Client(NamedTuple):
    name: str
    kinds: dict[str, str]  # By the client's name for the event.
    starts_with_text: bool = False
    counts_bytes: bool = False


_SHARED = {"SessionStart": "start", "SubagentStart": "subagent", "PostToolUse": "file", "PreCompact": "compact"}
_WITH_PROMPT = _SHARED | {"UserPromptSubmit": "prompt"}
CLIENTS = {
    "claude-code": Client("Claude Code", _WITH_PROMPT, starts_with_text=True),
    "codex": Client("Codex", _WITH_PROMPT, starts_with_text=True, counts_bytes=True),
    "cursor": Client("Cursor", {"sessionStart": "start", "postToolUse": "file", "preCompact": "compact"} | _SHARED),
    "vscode": Client("VS Code", _SHARED),
    "gemini": Client(
        "Gemini CLI", {"SessionStart": "start", "BeforeAgent": "prompt", "AfterTool": "file", "PreCompress": "compact"}
    ),
}
_PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path", "files")
_PATCHED = re.compile(r"^\*\*\* (?:Update|Add) File: (.+)$", re.MULTILINE)
_READ_IN_SHELL = re.compile(r"(?:^|[;&|\n])\s*(?:cat|sed|head|tail|nl)\s([^;&|\n]*)")
_WORD = re.compile(r"'([^']+)'|\"([^\"]+)\"|(\S+)")


class Heard:
    """One event, as a client wrote it."""

    def __init__(self, given: dict[str, Any], client: str | None) -> None:
        self._given = given
        self.name = self.text("hook_event_name", "hookEventName")
        # Cursor also runs the hooks that were set up for Claude Code.
        self.client = CLIENTS["cursor" if "cursor_version" in given else client or self._likely_client()]
        is_second_run = "cursor_version" in given and client == "claude-code" and _cursor_has_its_own_hook()
        self.kind = "" if is_second_run else self.client.kinds.get(self.name, "")

    def text(self, *keys: str) -> str:
        return next((value for key in keys if isinstance(value := self._given.get(key), str) and value), "")

    @property
    def folder(self) -> Path:
        roots = self._given.get("workspace_roots")
        return Path(str(roots[0]) if isinstance(roots, list) and roots else self.text("cwd")).absolute()

    def files(self, project: Path) -> list[str]:
        """Those of the project that the tool read or edited."""
        given = self._given.get("tool_input") or self._given.get("toolInput")
        if not isinstance(given, dict) or self.text("tool_name", "toolName").lower().startswith("mcp"):
            return []
        values = [given.get(key) for key in _PATH_KEYS]
        named = [each for value in values for each in (value if isinstance(value, list) else [value])]
        command = str(given.get("command") or given.get("input") or "")
        named += _PATCHED.findall(command)
        read = ["".join(word) for words in _READ_IN_SHELL.findall(command) for word in _WORD.findall(words)]
        named += [word for word in read if len(word) < limits.NAME_CHARS * 3 and (self.folder / word).is_file()]
        files = [self.folder / name for name in named if isinstance(name, str) and name]
        inside = [file for file in files if file.resolve().is_relative_to(project.resolve()) and not file.is_dir()]
        return list(dict.fromkeys(file.as_posix() for file in inside))[: limits.HOOK_PATHS]

    def reply(self, context: str) -> str:
        if self.client is CLIENTS["cursor"]:
            return json.dumps({"additional_context": context} if context else {}, ensure_ascii=False)
        if not context or (self.kind == "start" and self.client.starts_with_text):
            return context
        output = {"hookEventName": self.name, "additionalContext": context}
        return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)

    def _likely_client(self) -> str:
        transcript = self.text("transcript_path")
        if "hookEventName" in self._given or "sessionId" in self._given:
            return "vscode"
        if "timestamp" in self._given:
            return "vscode" if self.name in _WITH_PROMPT and self.name != "SessionStart" else "gemini"
        # Claude Code names its model too, at the start.
        is_codex = self.text("model") and "claude" not in f"{self.text('model')} {transcript}".lower()
        return "codex" if is_codex else "claude-code"


def _cursor_has_its_own_hook() -> bool:
    with suppress(OSError):
        return b"hook --client cursor" in (Path.home() / ".cursor/hooks.json").read_bytes()
    return False
