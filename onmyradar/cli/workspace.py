"""`.onmyradar.toml`: which agent a project loads. A hook imports this, so it must stay quick to import.

It comes with a repository, from anyone, so it can never say where a token is sent.
"""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from onmyradar.cli import allowed, credential
from onmyradar.core import checkouts, limits
from onmyradar.core.refusals import Invalid

FILE_NAME = ".onmyradar.toml"
_FOR_LOAD = ("agent", "budget", "briefs")
_EVENTS = ("start", "prompt", "file", "subagent")


class Workspace(NamedTuple):
    folder: Path
    for_load: dict[str, Any]
    hooks: dict[str, bool]
    subagents: dict[str, str]  # Agents, by a subagent's type.

    def load_arguments(self, agent: str | None, budget: int | None) -> dict[str, Any]:
        """For load_agent. What the command line gives comes before what the file says."""
        given = dict(self.for_load)
        if agent and agent != given.get("agent"):
            given.pop("briefs", None)  # They are another agent's.
        return given | {
            key: value
            for key, value in {"agent": agent, "budget": budget}.items()
            if value is not None
        }

    @property
    def project(self) -> Path:
        """The file's folder as it is in the repository's first checkout, so that worktrees are one project."""
        checkout = checkouts.around(self.folder)
        if checkout is None:
            return self.folder.resolve()
        return checkout.main_root / self.folder.relative_to(checkout.root)

    def remote(self) -> str:
        checkout = checkouts.around(self.folder)
        return checkout.remote() if checkout else ""

    def allowed_agent(self, name: str) -> str:
        """Return the agent to load for a name in the file, or "" if the server has to decide."""
        if (
            credential.token_variable()
        ):  # Whoever sets that, as in CI, has chosen the repository too.
            return name
        return allowed.address_of(self.project, name)


def nearest(here: Path) -> Workspace:
    here = here.absolute()
    for folder in _folders_to_search(here):
        if (folder / FILE_NAME).is_file():
            return _read(folder / FILE_NAME)
    return Workspace(here, {}, {}, {})


def _folders_to_search(here: Path) -> list[Path]:
    """A worktree's branch may lack the file, so the repository's other checkouts come before what is above it."""
    upward = [here, *here.parents]
    checkout = checkouts.around(here)
    if checkout is None:
        return upward
    inside = [
        folder.relative_to(checkout.root)
        for folder in upward
        if folder.is_relative_to(checkout.root)
    ]
    return [root / folder for root in checkout.every_root() for folder in inside] + upward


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
            f"Ignored in {path}: {ignored}. It sets only agent, budget, briefs, hooks and subagents.",
            file=sys.stderr,
        )
    briefs = for_load.get("briefs", [])
    for is_right, example in (
        (isinstance(for_load.get("agent", ""), str), 'agent = "owner/name"'),
        (type(for_load.get("budget", 0)) is int, "budget = 8000"),
        (
            isinstance(briefs, list) and all(isinstance(name, str) for name in briefs),
            'briefs = ["deploy"]',
        ),
        (
            _is_table(hooks, bool) and set(hooks) <= set(_EVENTS),
            f"hooks.file = false (or {', '.join(_EVENTS)})",
        ),
        (_is_table(subagents, str), 'subagents.reviewer = "owner/name"'),
    ):
        if not is_right:
            raise Invalid(f"In {path}, write it like this: {example}")
    return Workspace(path.parent, for_load, hooks, subagents)


def _is_table(value: object, of: type) -> bool:
    return isinstance(value, dict) and all(isinstance(each, of) for each in value.values())
