"""Reads `.onmyradar.toml`, which says which agent a project loads.

The file comes with a repository, from anyone, so it can never say where a token is sent.
A hook imports this module, so it must stay quick to import.
"""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from onmyradar.cli import allowed_agents, credential
from onmyradar.core import checkouts, limits
from onmyradar.core.refusals import Invalid

FILE_NAME = ".onmyradar.toml"
_FOR_LOAD = ("agent", "budget", "briefs")
_SWITCHES = (
    *("start", "prompt", "file", "subagent", "command", "failure"),
    *("stop_first", "reminder", "question"),
)


class Workspace(NamedTuple):
    folder: Path
    for_load: dict[str, Any]
    hooks: dict[str, bool]
    subagents: dict[str, str]  # This maps a subagent's type to the agent that it loads.

    def load_arguments(self, agent: str | None, budget: int | None) -> dict[str, Any]:
        """Return the arguments for `load_agent`. The command line wins over the file."""
        arguments = dict(self.for_load)
        if agent and agent != arguments.get("agent"):
            arguments.pop("briefs", None)  # They are another agent's.
        if agent is not None:
            arguments["agent"] = agent
        if budget is not None:
            arguments["budget"] = budget
        return arguments

    @property
    def project(self) -> Path:
        """Return the file's folder in the first checkout, so that worktrees are one project."""
        checkout = checkouts.around(self.folder)
        if checkout is None:
            return self.folder.resolve()
        return checkout.main_root / self.folder.relative_to(checkout.root)

    def remote(self) -> str:
        checkout = checkouts.around(self.folder)
        return checkout.remote() if checkout else ""

    def allowed_agent(self, name: str) -> str:
        """Return the agent to load for a name in the file, or "" if the server has to decide."""
        # Whoever sets ONMYRADAR_TOKEN, as in CI, has chosen the repository too.
        if credential.token_variable():
            return name
        return allowed_agents.address_of(self.project, name)


def nearest(here: Path) -> Workspace:
    """Return the workspace file that applies to a folder, or an empty one if there is none."""
    here = here.absolute()
    for folder in _folders_to_search(here):
        if (folder / FILE_NAME).is_file():
            return _read(folder / FILE_NAME)
    return Workspace(here, {}, {}, {})


def _folders_to_search(here: Path) -> list[Path]:
    """Return the folders that may hold the file, nearest first.

    A worktree's branch may lack it, so the other checkouts come before the folders above.
    """
    upward = [here, *here.parents]
    checkout = checkouts.around(here)
    if checkout is None:
        return upward
    folders = []
    for root in checkout.every_root():
        for folder in upward:
            if folder.is_relative_to(checkout.root):
                folders.append(root / folder.relative_to(checkout.root))
    return folders + upward


def _read(path: Path) -> Workspace:
    if path.stat().st_size > limits.WORKSPACE_FILE_BYTES:
        raise Invalid(
            f"{path} has over {limits.WORKSPACE_FILE_BYTES:,} bytes. It needs only a line or three."
        )
    data = path.read_bytes()
    try:
        # Windows tools write a BOM, or UTF-16. What the file sets is ASCII.
        values = tomllib.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not valid TOML: {str(error).rstrip('.')}.") from None
    for_load = {key: values.pop(key) for key in _FOR_LOAD if key in values}
    hooks = values.pop("hooks", {})
    subagents = values.pop("subagents", {})
    if values:
        ignored = repr(", ".join(values)[: limits.DESCRIPTION_CHARS])
        print(
            f"Ignored in {path}: {ignored}. It sets only agent, budget, briefs, "
            "hooks and subagents.",
            file=sys.stderr,
        )
    found = Workspace(path.parent, for_load, hooks, subagents)
    if example := _example_for_wrong_setting(found):
        raise Invalid(f"In {path}, write it like this: {example}")
    return found


def _example_for_wrong_setting(found: Workspace) -> str:
    """Return how to write the first setting that is wrong, or "" if all are right."""
    if not isinstance(found.for_load.get("agent", ""), str):
        return 'agent = "owner/name"'
    if type(found.for_load.get("budget", 0)) is not int:
        return "budget = 8000"
    briefs = found.for_load.get("briefs", [])
    if not isinstance(briefs, list) or not all(isinstance(name, str) for name in briefs):
        return 'briefs = ["deploy"]'
    if not _is_table(found.hooks, bool) or not set(found.hooks) <= set(_SWITCHES):
        return f"hooks.file = false (or {', '.join(_SWITCHES)})"
    if not _is_table(found.subagents, str):
        return 'subagents.reviewer = "owner/name"'
    return ""


def _is_table(table: object, value_type: type) -> bool:
    if not isinstance(table, dict):
        return False
    return all(isinstance(value, value_type) for value in table.values())
