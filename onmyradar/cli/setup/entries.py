"""Our entries in one client's settings: the MCP server, and a hook for each event."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from onmyradar.cli.setup.clients import Client
from onmyradar.cli.setup.jsonc import Keys
from onmyradar.cli.setup.settings_file import SettingsFile
from onmyradar.core.refusals import Invalid

NAME = "onmyradar"
# Of a server that was added by its address. A client refuses these beside a command.
_HTTP_KEYS = ("type", "url", "httpUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var")


class Hook(NamedTuple):
    event: str
    keys: Keys  # Of its handler.
    entry: Keys  # What to remove: its group, unless that holds others too.
    command: str
    program: str


class Entries:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.server_file = SettingsFile(client.server_file)
        is_one_file = os.path.realpath(client.hooks_file) == os.path.realpath(client.server_file)
        self.hooks_file = self.server_file if is_one_file else SettingsFile(client.hooks_file)
        self._server_keys = (client.servers_key, NAME)

    def changed_files(self) -> list[SettingsFile]:
        return [file for file in dict.fromkeys([self.server_file, self.hooks_file]) if file.is_changed]

    def server(self) -> dict[str, Any]:
        return self.server_file.get(self._server_keys, dict)

    def hooks(self, event: str | None = None) -> list[Hook]:
        ours = []
        for name, listed in self.hooks_file.get(("hooks",), dict).items():
            if event in (None, name) and isinstance(listed, list):
                for index, entry in enumerate(listed):
                    ours += _ours_in(name, index, entry)
        return ours

    def add(self, program: str) -> None:
        self._add_server(program)
        for key, value in self.client.hooks_defaults.items():
            if key not in self.hooks_file.get((), dict):
                self.hooks_file.put((key,), value)
        for event in self.client.events:
            self._add_hook(event, f"{_quoted(program)} hook --client {self.client.name}")

    def remove(self) -> None:
        if _is_our_program(self.server().get("command")):
            self.server_file.remove(self._server_keys)
        while hooks := self.hooks():
            self.hooks_file.remove(hooks[-1].entry)
        if self.hooks_file.is_changed and self.hooks_file.get((), dict) == self.client.hooks_defaults:
            for key in self.client.hooks_defaults:
                self.hooks_file.remove((key,))
        for file in self.changed_files():
            file.drop_if_empty()

    def _add_server(self, program: str) -> None:
        wanted = {"command": program, "args": ["mcp"]}
        if NAME not in self.server_file.get(self._server_keys[:1], dict):
            self.server_file.put(self._server_keys, wanted | self.client.server_defaults)
            return
        # What the person has added to the entry, such as a timeout, stays.
        present = self.server()
        stale = [key for key in _HTTP_KEYS if key in present and "command" not in present]
        defaults = {
            key: value for key, value in self.client.server_defaults.items() if key in stale or key not in present
        }
        for key, value in (wanted | defaults).items():
            if present.get(key) != value:
                self.server_file.put((*self._server_keys, key), value)
        for key in stale:
            if key not in defaults:
                self.server_file.remove((*self._server_keys, key))

    def _add_hook(self, event: str, command: str) -> None:
        listed = self.hooks_file.get(("hooks", event), list)
        ours = self.hooks(event)
        for hook in ours:
            if hook.command != command:
                self.hooks_file.put((*hook.keys, "command"), command)
        if ours:
            return
        entry: dict[str, Any] = self.client.handler_defaults | {"command": command}
        if self.client.has_groups:
            matcher = self.client.matchers.get(event)
            entry = ({"matcher": matcher} if matcher else {}) | {"hooks": [entry]}
        self.hooks_file.put(("hooks", event, len(listed)), entry)


def running_program() -> str:
    """Its absolute path, since a client's PATH may lack it. A link is not followed: its target may move on upgrade."""
    started = sys.argv[0] if _is_our_program(sys.argv[0]) else NAME
    path = shutil.which(started, path=sysconfig.get_path("scripts")) or shutil.which(NAME)
    if not path:
        raise Invalid("The onmyradar command is not installed. In its checkout, run: uv tool install .")
    return os.path.abspath(path)  # noqa: PTH100


def _quoted(program: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(program)
    # Every shell on Windows takes forward slashes, and only some take backslashes.
    path = Path(program).as_posix()
    return path if re.fullmatch(r"[\w:/.-]+", path) else f'"{path}"'


def _is_our_program(program: object) -> bool:
    return isinstance(program, str) and PureWindowsPath(program).name.lower() in (NAME, f"{NAME}.exe")


def _ours_in(event: str, index: int, entry: Any) -> list[Hook]:
    keys: Keys = ("hooks", event, index)
    handlers = {keys: entry}
    if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
        handlers = {(*keys, "hooks", position): handler for position, handler in enumerate(entry["hooks"])}
    return [
        Hook(event, place, keys if len(handlers) == 1 else place, handler["command"], program)
        for place, handler in handlers.items()
        if (program := _program_of(handler))
    ]


def _program_of(handler: Any) -> str:
    """For a hook as `init` or the Connect page gives it. A command with anything more is the person's own."""
    try:
        words = shlex.split(handler["command"] or "")
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
    match words:
        case [program, "hook"] | [program, "hook", "--client", _] if _is_our_program(program):
            return program
    return ""
