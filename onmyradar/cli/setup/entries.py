"""Adds and removes our entries in a client's settings: the server, its approval, the hooks."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from onmyradar.cli.hook import runner
from onmyradar.cli.setup.jsonc import Keys
from onmyradar.cli.setup.settings_file import SettingsFile
from onmyradar.clients import NEVER_FAILING, SERVER_NAME, THIS_PROJECT, Client
from onmyradar.core.refusals import Invalid

_PROGRAM = "onmyradar"
# A server that was added by its address has these keys. A client refuses them beside a command.
_HTTP_KEYS = (
    "type",
    "url",
    "httpUrl",
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
)


class Hook(NamedTuple):
    event: str
    keys: Keys  # These lead to its handler.
    entry: Keys  # These lead to what undo removes: its group, unless that holds others too.
    handler: dict[str, Any]
    program: str


class Entries:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._files: dict[str, SettingsFile] = {}
        self.server_file = self._file(client.server_file)
        self.hooks_file = self._file(client.hooks_file)
        self._server_keys = (client.servers_key, SERVER_NAME)

    def changed_files(self) -> list[SettingsFile]:
        return [file for file in self._files.values() if file.is_changed]

    def server(self) -> dict[str, Any]:
        return self.server_file.get(self._server_keys, dict)

    def hooks(self, event: str | None = None) -> list[Hook]:
        ours = []
        for name, listed in self.hooks_file.get(("hooks",), dict).items():
            if event in (None, name) and isinstance(listed, list):
                for index, entry in enumerate(listed):
                    ours += _our_hooks_in(name, index, entry)
        return ours

    def add(self, program: str, project: Path) -> None:
        """Add what is missing, and bring what is there up to date."""
        self._add_server(program)
        self._add_approval(project)
        if not self.client.events:
            return
        for key, value in self.client.hooks_settings.items():
            if key not in self.hooks_file.get((), dict):
                self.hooks_file.put((key,), value)
        command = f"{_quote_for_shell(program, self.client)} hook --client {self.client.name}"
        for event in self.client.earlier_matchers:
            self._renew_matcher(event)
        for event, kind in self.client.events.items():
            self._add_hooks(event, self.client.handlers(kind, command))

    def remove(self) -> None:
        if _is_our_program(self.server().get("command")):
            self.server_file.remove(self._server_keys)
            self._remove_approvals()
        while hooks := self.hooks():
            self.hooks_file.remove(hooks[-1].entry)
        if (
            self.hooks_file.is_changed
            and self.hooks_file.get((), dict) == self.client.hooks_settings
        ):
            for key in self.client.hooks_settings:
                self.hooks_file.remove((key,))
        for file in self.changed_files():
            file.drop_if_empty()

    def _file(self, path: Path) -> SettingsFile:
        """Return one object for each real file, since settings may share a file or link to one."""
        real_path = os.path.realpath(path)
        if real_path not in self._files:
            self._files[real_path] = SettingsFile(path)
        return self._files[real_path]

    def _add_server(self, program: str) -> None:
        wanted = {"command": program, "args": ["mcp"]}
        if SERVER_NAME not in self.server_file.get(self._server_keys[:1], dict):
            self.server_file.put(self._server_keys, wanted | self.client.server_settings)
            return
        present = self.server()
        stale = [key for key in _HTTP_KEYS if key in present and "command" not in present]
        for key, value in self.client.server_settings.items():
            if key in present and key not in stale:
                wanted[key] = _merge_setting(present[key], value, key)
            else:
                wanted[key] = value
        for key, value in wanted.items():
            if present.get(key) != value:
                self.server_file.put((*self._server_keys, key), value)
        for key in stale:
            if key not in wanted:
                self.server_file.remove((*self._server_keys, key))

    def _add_approval(self, project: Path) -> None:
        if approval := self.client.approval:
            file = self._file(approval.file)
            keys = _for_project(approval.keys, str(project))
            listed = file.get(keys, list)
            if approval.entry not in listed:
                file.put((*keys, len(listed)), approval.entry)

    def _remove_approvals(self) -> None:
        approval = self.client.approval
        if approval is None:
            return
        file = self._file(approval.file)
        projects = [""]
        if THIS_PROJECT in approval.keys:
            projects = list(file.get(approval.keys[: approval.keys.index(THIS_PROJECT)], dict))
        for project in projects:
            keys = _for_project(approval.keys, project)
            if approval.entry in (listed := file.get(keys, list)):
                file.remove((*keys, listed.index(approval.entry)))

    def _renew_matcher(self, event: str) -> None:
        """Replace a matcher that an earlier `init` wrote. One that the person chose stays."""
        listed = self.hooks_file.get(("hooks", event), list)
        for hook in reversed(self.hooks(event)):
            group_keys = hook.keys[:3]
            group = listed[group_keys[-1]]
            if group.get("matcher") != self.client.earlier_matchers[event]:
                continue
            if hook.entry == group_keys:
                self.hooks_file.put((*group_keys, "matcher"), self.client.matchers[event])
            else:  # The group's other hooks must not start to run for more tools.
                self.hooks_file.remove(hook.entry)
                moved = {"matcher": self.client.matchers[event], "hooks": [hook.handler]}
                self.hooks_file.put(("hooks", event, sys.maxsize), moved)

    def _add_hooks(self, event: str, handlers: list[dict[str, Any]]) -> None:
        listed = self.hooks_file.get(("hooks", event), list)
        ours = self.hooks(event)
        if not ours:
            matcher = {}
            if event in self.client.matchers:
                matcher["matcher"] = self.client.matchers[event]
            if self.client.has_groups:
                handlers = [{"hooks": handlers}]
            for position, entry in enumerate(handlers, start=len(listed)):
                self.hooks_file.put(("hooks", event, position), matcher | entry)
            return
        # What the person has added to a handler, such as a timeout, stays.
        for hook, handler in zip(ours, handlers, strict=False):
            for key, value in handler.items():
                if hook.handler.get(key) != value:
                    self.hooks_file.put((*hook.keys, key), value)
        beside = ours[-1].keys[:-1]
        for handler in handlers[len(ours) :]:
            self.hooks_file.put((*beside, sys.maxsize), handler)
        while len(ours := self.hooks(event)) > len(handlers):
            self.hooks_file.remove(ours[-1].entry)


def running_program() -> str:
    """Return this program's absolute path, since a client's PATH may lack it.

    A link is not followed, because its target may move on upgrade.
    """
    started = sys.argv[0] if _is_our_program(sys.argv[0]) else _PROGRAM
    path = shutil.which(started, path=sysconfig.get_path("scripts")) or shutil.which(_PROGRAM)
    if not path:
        raise Invalid(
            "The onmyradar command is not installed. In its checkout, run: uv tool install ."
        )
    return os.path.abspath(path)  # noqa: PTH100


def _merge_setting(theirs: Any, ours: Any, key: str) -> Any:
    """Return the person's value for a setting, with any variables that we need added to it."""
    if key == "env" and isinstance(theirs, dict):
        return theirs | {name: value for name, value in ours.items() if name not in theirs}
    if key == "env_vars" and isinstance(theirs, list):
        return theirs + [name for name in ours if name not in theirs]
    return theirs


def _for_project(keys: tuple[str, ...], project: str) -> tuple[str, ...]:
    return tuple(project if key == THIS_PROJECT else key for key in keys)


def _quote_for_shell(program: str, client: Client) -> str:
    if sys.platform != "win32":
        return shlex.quote(program)
    # Every shell on Windows takes forward slashes, and only some take backslashes.
    path = PureWindowsPath(program).as_posix()
    if re.fullmatch(r"[\w:/.-]+", path):
        return path
    # PowerShell takes a quoted path for a string, unless & stands before it.
    if client.uses_powershell:
        return f'& "{path}"'
    return f'"{path}"'


def _is_our_program(program: object) -> bool:
    if not isinstance(program, str):
        return False
    return PureWindowsPath(program).name.lower() in (_PROGRAM, f"{_PROGRAM}.exe")


def _our_hooks_in(event: str, index: int, entry: Any) -> list[Hook]:
    """Return our hooks in one entry of an event's list, which is a handler or a group of them."""
    entry_keys: Keys = ("hooks", event, index)
    handlers = {entry_keys: entry}
    if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
        handlers = {}
        for position, handler in enumerate(entry["hooks"]):
            handlers[(*entry_keys, "hooks", position)] = handler
    hooks = []
    for keys, handler in handlers.items():
        if program := _program_of(handler):
            to_remove = entry_keys if len(handlers) == 1 else keys
            hooks.append(Hook(event, keys, to_remove, handler, program))
    return hooks


def _program_of(handler: Any) -> str:
    """Return the program of a hook that `init` or the Connect page gave, or "" for any other."""
    try:
        line = handler["command"].removeprefix("& ").removesuffix(NEVER_FAILING)
        program, command, *arguments = shlex.split(line)
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
    options = runner.usual_options(arguments)
    if _is_our_program(program) and command == "hook" and options and not options.agent:
        return program
    return ""
