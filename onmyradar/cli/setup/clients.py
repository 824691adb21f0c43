"""Where each coding client keeps its settings, and what goes into them. From their docs: none of them is ever run."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from onmyradar.transfer.local import claude_folders

_EVENTS = ("SessionStart", "UserPromptSubmit", "SubagentStart", "PostToolUse")


@dataclass(frozen=True)
class Client:
    name: str  # As `hook --client` takes it.
    title: str
    folder: Path  # The client is installed if this exists.
    server_file: Path
    hooks_file: Path
    events: tuple[str, ...]
    servers_key: str = "mcpServers"
    server_defaults: dict[str, str] = field(default_factory=dict)
    hooks_defaults: dict[str, Any] = field(default_factory=dict)  # Beside "hooks", at the top of that file.
    handler_defaults: dict[str, str] = field(default_factory=lambda: {"type": "command"})
    matchers: dict[str, str] = field(default_factory=dict)
    has_groups: bool = True  # An event lists groups of handlers, and not the handlers themselves.
    advice: str = ""


def found() -> list[Client]:
    return [client for client in known() if client.folder.is_dir()]


def known() -> list[Client]:
    return [_claude_code(), _codex(), _cursor(), _vscode(), _gemini()]


def _claude_code() -> Client:
    folder = claude_folders.config_folder()
    return Client(
        "claude-code",
        "Claude Code",
        folder,
        server_file=_folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        hooks_file=folder / "settings.json",
        events=_EVENTS,
        server_defaults={"type": "stdio"},
        matchers={"PostToolUse": "Read|Edit|Write|MultiEdit|NotebookEdit"},
    )


def _codex() -> Client:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    return Client(
        "codex",
        "Codex",
        folder,
        server_file=folder / "config.toml",
        hooks_file=folder / "hooks.json",
        events=_EVENTS,
        servers_key="mcp_servers",
        server_defaults={"default_tools_approval_mode": "approve"},  # Or it asks before each change to a memory.
        advice="Codex runs the hooks only once you trust them: type /hooks in it.",
    )


def _cursor() -> Client:
    folder = Path.home() / ".cursor"
    return Client(
        "cursor",
        "Cursor",
        folder,
        server_file=folder / "mcp.json",
        hooks_file=folder / "hooks.json",
        events=("sessionStart", "postToolUse", "preCompact"),
        server_defaults={"type": "stdio"},
        hooks_defaults={"version": 1},
        handler_defaults={},
        has_groups=False,
    )


def _vscode() -> Client:
    folder = platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User"
    return Client(
        "vscode",
        "VS Code",
        folder,
        server_file=folder / "mcp.json",
        hooks_file=Path.home() / ".copilot" / "hooks" / "onmyradar.json",
        events=("SessionStart", "SubagentStart", "PostToolUse"),
        servers_key="servers",
        server_defaults={"type": "stdio"},
        has_groups=False,
    )


def _gemini() -> Client:
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    return Client(
        "gemini",
        "Gemini CLI",
        folder,
        server_file=folder / "settings.json",
        hooks_file=folder / "settings.json",
        events=("SessionStart", "BeforeAgent", "AfterTool", "PreCompress"),
    )


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
