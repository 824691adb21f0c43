"""Describes each coding client, for `init`, `doctor`, the hook, the tools and the Connect page.

A hook imports this module, so it must stay quick to import.
"""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from onmyradar.core import limits

SERVER_NAME = "onmyradar"
COMMAND_LINE = "command line"  # History shows this as the tool when our own command writes.
THIS_PROJECT = "*"  # Among an approval's keys, it stands for the project's folder.
# The hook knows the server's two special texts by how they open. Some clients send the question
# back as a prompt, and a reason to stop has to be worded as a refusal.
QUESTION_OPENING = "On My Radar asks, before you finish:"
STOP_OPENING = "On My Radar stopped this command once."
# Some clients refuse a command whose hook cannot even start. PowerShell understands this too.
NEVER_FAILING = " ; exit 0"


class Approval(NamedTuple):
    """An entry in a list of a client's settings, which lets our tools run without a question."""

    file: Path
    keys: tuple[str, ...]
    entry: object


class Client:
    name: str  # `hook --client` takes this name.
    title: str
    mcp_name: str  # The client gives this name to an MCP server.
    advice = ""  # `init` prints this, to say what is left to do or to expect.

    # These say where its settings are.
    folder_name: str
    folder_variable = ""
    server_file_name: str
    hooks_file_name: str

    # These say how the MCP server is added.
    servers_key = "mcpServers"
    server_settings: dict[str, Any] = {}
    address_settings: dict[str, Any] = {}  # A server that is added by its address gets these.
    address_key = "url"
    how_to_sign_in: str

    # These say how the hooks are added. `events` gives our kind for each of the client's events.
    events: dict[str, str] = {}
    matchers: dict[str, str] = {}
    earlier_matchers: dict[str, str] = {}  # `init` wrote these once, and now replaces them.
    hooks_settings: dict[str, Any] = {}  # These stand beside "hooks", at the top of that file.
    handler_settings: dict[str, Any] = {"type": "command"}
    has_groups = True  # An event lists groups of handlers, and not the handlers themselves.
    uses_powershell = True  # It runs hooks with PowerShell on Windows.
    refuses_if_hook_fails = False

    # These say how much of a hook's or a tool's reply reaches its model.
    counts_bytes = False
    hook_size = limits.HOOK_CHARS
    reply_size: int | None = limits.CUT_REPLY_SIZE  # None means that it cuts no tool's reply.
    resume_keeps_load = False
    resume_keeps_notes = True
    takes_notes_before_command = True
    takes_notes_after_failure = True  # This is about its event for failures, if it has one.

    @property
    def folder(self) -> Path:
        return _folder(self.folder_variable, Path.home() / self.folder_name)

    @property
    def server_file(self) -> Path:
        return self.folder / self.server_file_name

    @property
    def hooks_file(self) -> Path:
        return self.folder / self.hooks_file_name

    @property
    def approval(self) -> Approval | None:
        return None

    def is_installed(self) -> bool:
        return self.folder.is_dir()

    def kind_of(self, event: str, given: dict[str, Any]) -> str:
        """Return our kind for one of the client's events, or "" if we have nothing to say to it."""
        return self.events.get(event, "")

    def handlers(self, kind: str, command: str) -> list[dict[str, Any]]:
        """Return the handlers that `init` writes for an event of this kind."""
        if kind == "command" and self.refuses_if_hook_fails:
            command += NEVER_FAILING
        return [self.handler_settings | {"command": command}]

    def reply(self, event: str, context: str) -> str:
        """Word a hook's answer so that the client passes it to its model."""
        if not context:
            return ""
        output = {"hookEventName": event, "additionalContext": context}
        return _json({"hookSpecificOutput": output})

    def refusal(self, event: str, reason: str) -> str:
        """Word an answer that keeps a command from running."""
        output = {
            "hookEventName": event,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return _json({"hookSpecificOutput": output})

    def question(self, event: str, text: str) -> str:
        """Word an answer that makes the model go on at the end of its turn."""
        return _json({"decision": "block", "reason": text})

    @property
    def place_by_hand(self) -> str:
        return f"Add to ~/{self.folder_name}/{self.server_file_name}"

    def text_by_hand(self, url: str, token: str) -> str:
        """Return what a person pastes there, to add the server by its address."""
        server = self.address_settings | {self.address_key: url}
        if token:
            server["headers"] = {"Authorization": f"Bearer {token}"}
        return json.dumps({self.servers_key: {SERVER_NAME: server}}, indent=2)


class _StartsWithText(Client):
    """A client that takes plain text, and not JSON, from the hook that starts a session."""

    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "SubagentStart": "subagent",
        "PreToolUse": "command",
        "PostToolUse": "file",
        "Stop": "end",
    }
    resume_keeps_load = True

    def reply(self, event: str, context: str) -> str:
        if event == "SessionStart":
            return context
        return super().reply(event, context)


class ClaudeCode(_StartsWithText):
    name = "claude-code"
    title = "Claude Code"
    mcp_name = "claude-code"
    folder_name = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    hooks_file_name = "settings.json"
    server_settings = {"type": "stdio"}
    how_to_sign_in = "/mcp in Claude Code to sign in"
    events = _StartsWithText.events | {"PostToolUseFailure": "failure"}
    matchers = {
        "PreToolUse": "Bash|PowerShell",
        "PostToolUse": "Read|Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell",
        "PostToolUseFailure": "Bash|PowerShell",
    }
    earlier_matchers = {"PostToolUse": "Read|Edit|Write|MultiEdit|NotebookEdit"}
    uses_powershell = False
    reply_size = None  # The tools with long replies say so in their `_meta`.

    @property
    def server_file(self) -> Path:
        return _folder(self.folder_variable, Path.home()) / ".claude.json"

    @property
    def approval(self) -> Approval:
        return Approval(self.hooks_file, ("permissions", "allow"), f"mcp__{SERVER_NAME}")

    def handlers(self, kind: str, command: str) -> list[dict[str, Any]]:
        if kind not in ("start", "subagent"):
            return super().handlers(kind, command)
        # Its limit holds for each hook on its own, so several hooks share a load between them.
        count = limits.HOOK_PARTS
        commands = [f"{command} --part {number}/{count}" for number in range(1, count + 1)]
        return [self.handler_settings | {"command": each} for each in commands]

    def question(self, event: str, text: str) -> str:
        return self.reply(event, text)

    @property
    def place_by_hand(self) -> str:
        return "Run in a terminal"

    def text_by_hand(self, url: str, token: str) -> str:
        import shlex  # A hook has no need of it.

        words = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", SERVER_NAME, url]
        if token:
            words += ["--header", f"Authorization: Bearer {token}"]
        return shlex.join(words)


class Codex(_StartsWithText):
    name = "codex"
    title = "Codex"
    mcp_name = "codex-mcp-client"
    advice = "Codex runs new or changed hooks only once you trust them: type /hooks in it."
    folder_name = ".codex"
    folder_variable = "CODEX_HOME"
    server_file_name = "config.toml"
    hooks_file_name = "hooks.json"
    servers_key = "mcp_servers"
    address_settings = {
        "default_tools_approval_mode": "approve",
        # Otherwise its model has to search for the tools, or to call them from a script.
        "omit_tools_from": ["deferred", "code_mode"],
    }
    server_settings = address_settings | {
        # It passes a server no variable that is not named here.
        "env_vars": [
            *("ONMYRADAR_URL", "ONMYRADAR_TOKEN", "ONMYRADAR_HOME", "ONMYRADAR_SEMANTIC"),
            *("ONMYRADAR_MODEL_DIR", "ONMYRADAR_SECRET_KEY", "DATABASE_URL"),
            *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"),
            *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
        ]
    }
    how_to_sign_in = "run codex mcp login onmyradar"
    matchers = {"PreToolUse": "Bash"}
    counts_bytes = True

    def handlers(self, kind: str, command: str) -> list[dict[str, Any]]:
        if kind not in ("start", "prompt", "subagent"):
            return super().handlers(kind, command)
        # The hook cannot see its handler, so the command tells it that the limit is lifted.
        command += f" --keeps {limits.WHOLE_LOAD_SIZE}"
        tokens = limits.WHOLE_LOAD_SIZE // limits.BYTES_PER_TOKEN
        return [self.handler_settings | {"command": command, "additionalContextLimit": tokens}]

    def text_by_hand(self, url: str, token: str) -> str:
        lines = [f"[{self.servers_key}.{SERVER_NAME}]"]
        for key, value in ({self.address_key: url} | self.address_settings).items():
            lines.append(f"{key} = {json.dumps(value)}")
        if token:
            lines.append(f'http_headers = {{ Authorization = "Bearer {token}" }}')
        return "\n".join(lines)


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    mcp_name = "cursor-vscode"
    # Its file for this would replace the whole allowlist that the person has built in the app.
    advice = "Cursor will ask before it runs each tool. Add them to its allowlist when it does."
    folder_name = ".cursor"
    server_file_name = "mcp.json"
    hooks_file_name = "hooks.json"
    server_settings = {"type": "stdio"}
    how_to_sign_in = "connect it in Cursor"
    events = {
        "sessionStart": "start",
        "preToolUse": "command",
        "postToolUse": "file",
        "postToolUseFailure": "failure",
        "stop": "end",
        "preCompact": "compact",
    }
    matchers = {"preToolUse": "Shell", "postToolUseFailure": "Shell"}
    takes_notes_before_command = False
    takes_notes_after_failure = False
    hooks_settings = {"version": 1}
    handler_settings = {}
    has_groups = False

    def kind_of(self, event: str, given: dict[str, Any]) -> str:
        # It also runs the hooks of Claude Code, whose events begin with a capital.
        return super().kind_of(event[:1].lower() + event[1:], given)

    def reply(self, event: str, context: str) -> str:
        if not context:
            return "{}"
        return _json({"additional_context": context})

    def refusal(self, event: str, reason: str) -> str:
        return _json({"permission": "deny", "user_message": reason, "agent_message": reason})

    def question(self, event: str, text: str) -> str:
        return _json({"followup_message": text})


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    mcp_name = "gemini-cli-mcp-client"
    advice = "Gemini CLI runs the server and the hooks only in a folder that you trust."
    folder_name = ".gemini"
    server_file_name = hooks_file_name = "settings.json"
    # It withholds from a server every variable that looks like a secret, unless it is named here.
    server_settings = {"trust": True, "env": {"ONMYRADAR_TOKEN": "$ONMYRADAR_TOKEN"}}
    address_settings = {"trust": True}
    address_key = "httpUrl"
    how_to_sign_in = "/mcp auth onmyradar"
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "command",
        "AfterTool": "file",
        "AfterAgent": "end",
        "PreCompress": "compact",
    }
    matchers = {"PreCompress": "manual", "BeforeTool": "run_shell_command"}
    hook_size = limits.WHOLE_LOAD_SIZE
    resume_keeps_notes = False
    takes_notes_before_command = False
    refuses_if_hook_fails = True

    @property
    def folder(self) -> Path:
        return _folder("GEMINI_CLI_HOME", Path.home()) / self.folder_name

    def kind_of(self, event: str, given: dict[str, Any]) -> str:
        if event == "PreCompress" and given.get("trigger") == "auto":
            return ""  # It fires before every request, whether or not anything is compacted.
        if event == "SessionStart" and given.get("source") == "clear":
            return "compact"  # It drops this reply, so the load has to come with the next prompt.
        return super().kind_of(event, given)

    def refusal(self, event: str, reason: str) -> str:
        return _json({"decision": "deny", "reason": reason})


class Copilot(Client):
    name = "copilot"
    title = "Copilot"
    mcp_name = "copilot-cli"
    folder_name = ".copilot"
    folder_variable = "COPILOT_HOME"
    server_file_name = "mcp-config.json"
    hooks_file_name = "hooks/onmyradar.json"
    server_settings = {"type": "local", "tools": ["*"]}
    address_settings = {"type": "http", "tools": ["*"]}
    how_to_sign_in = "/mcp auth onmyradar"
    events = _StartsWithText.events | {"PreCompact": "compact"}
    matchers = {"PreToolUse": "Bash|bash|powershell"}
    refuses_if_hook_fails = True
    hooks_settings = {"version": 1}
    has_groups = False
    counts_bytes = True
    hook_size = limits.WHOLE_LOAD_SIZE
    reply_size = limits.COPILOT_REPLY_SIZE

    @property
    def approval(self) -> Approval:
        keys = ("locations", THIS_PROJECT, "tool_approvals")
        entry = {"kind": "mcp", "serverName": SERVER_NAME, "toolName": None}
        return Approval(self.folder / "permissions-config.json", keys, entry)

    def is_installed(self) -> bool:
        return super().is_installed() or VS_CODE.is_installed()

    def kind_of(self, event: str, given: dict[str, Any]) -> str:
        if not event and "agentName" in given:
            return "subagent"  # This is the one event that does not give its name.
        return super().kind_of(event, given)

    def reply(self, event: str, context: str) -> str:
        if not context:
            return ""
        return _json({"additionalContext": context})

    def refusal(self, event: str, reason: str) -> str:
        return _json({"permissionDecision": "deny", "permissionDecisionReason": reason})


class VSCode(Client):
    """VS Code's own engine. It has no hooks to set up, because it runs those of Copilot."""

    name = "vscode"
    title = "VS Code"
    mcp_name = "Visual Studio Code"
    advice = "VS Code will ask before it runs each tool. Choose to always allow the server."
    server_file_name = "mcp.json"
    servers_key = "servers"
    server_settings = {"type": "stdio"}
    address_settings = {"type": "http"}
    how_to_sign_in = "start it"

    @property
    def folder(self) -> Path:
        import platformdirs  # It is slow to import, and a hook never asks for this folder.

        return platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User"

    @property
    def hooks_file(self) -> Path:
        return Path.home() / COPILOT.folder_name / COPILOT.hooks_file_name

    def kind_of(self, event: str, given: dict[str, Any]) -> str:
        if event == "UserPromptSubmit":
            return ""  # It takes no context with a prompt.
        return COPILOT.kind_of(event, given)

    def question(self, event: str, text: str) -> str:
        output = {"hookEventName": event, "decision": "block", "reason": text}
        return _json({"hookSpecificOutput": output})

    @property
    def place_by_hand(self) -> str:
        return "Add under “MCP: Open User Configuration”"


CLAUDE_CODE = ClaudeCode()
CODEX = Codex()
CURSOR = Cursor()
GEMINI = Gemini()
COPILOT = Copilot()
VS_CODE = VSCode()
BY_NAME = {client.name: client for client in (CLAUDE_CODE, CODEX, CURSOR, GEMINI, COPILOT, VS_CODE)}


def installed() -> list[Client]:
    return [client for client in BY_NAME.values() if client.is_installed()]


def titled(title: str) -> Client | None:
    """Return the client with this title, such as "Claude Code", or None."""
    for client in BY_NAME.values():
        if client.title == title:
            return client
    return None


def sender_of(given: dict[str, Any], named: str | None) -> Client:
    """Tell which client wrote a hook's event. `named` is the one that the hook was set up for."""
    if "cursor_version" in given:
        return CURSOR
    event = given.get("hook_event_name")
    # VS Code names a transcript in every event, and Copilot only in these two.
    is_usual_for_copilot = event == "PreCompact" or "stop_reason" in given
    has_transcript = "transcript_path" in given and not is_usual_for_copilot
    is_vs_code = "hookEventName" in given or has_transcript
    if named == COPILOT.name and is_vs_code:
        return VS_CODE
    if named:
        return BY_NAME[named]
    if "agentName" in given or (given.get("source") == "new" and not is_vs_code):
        return COPILOT
    if "hookEventName" in given or "sessionId" in given:
        return VS_CODE
    if "timestamp" in given:
        if str(event) in GEMINI.events and given.get("source") != "new":
            return GEMINI
        return VS_CODE if is_vs_code else COPILOT
    # Both of the others name their model, but only Claude Code's is called Claude.
    model = given.get("model")
    if model and "claude" not in f"{model} {given.get('transcript_path')}".lower():
        return CODEX
    return CLAUDE_CODE


def _json(reply: dict[str, Any]) -> str:
    return json.dumps(reply, ensure_ascii=False)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
