"""Chooses the agent that `init` gives a project.

A repository's name is only a suggestion: its remote says which repository it is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import click

from onmyradar.cli import allowed_agents, server
from onmyradar.cli.credential import Credential
from onmyradar.cli.setup.project import Project
from onmyradar.core import text
from onmyradar.core.refusals import Invalid, NotFound, quoted


@dataclass(frozen=True)
class Choice:
    address: str
    for_file: str  # The workspace file will name the agent like this.
    should_get_remote: bool


class Chooser:
    def __init__(
        self, signed_in: Credential, project: Project, *, asks: bool, is_dry_run: bool
    ) -> None:
        self._signed_in = signed_in
        self._project = project
        self._asks = asks
        self._is_dry_run = is_dry_run
        self._username = server.whoami(signed_in)["username"]

    def choose(self, named: str | None) -> Choice:
        """Choose the named agent, or else the workspace file's, or else ask. Create it if new."""
        follows_file = bool(self._project.agent) and not named
        name = (named or self._project.agent or self._ask()).strip()
        found = self.find(name)
        if found is None:
            address = self._create(name)
            return Choice(address, address, should_get_remote=True)
        address = found["address"]
        if found["was_renamed"]:
            click.echo(f"{quoted(name)} has been renamed to {address}.")
        for_file = address
        if follows_file and not found["was_renamed"]:
            for_file = name
        shown = for_file if "/" in for_file else address
        click.echo(f"This project uses {shown}.{self._caution(found)}")
        may_add = found["is_own"] and not found["why_no_save"]
        # A file comes from anyone, so it cannot tie an agent that has a repository to one more.
        return Choice(
            address,
            for_file,
            should_get_remote=may_add and not (follows_file and found["has_remote"]),
        )

    def find(self, name: str) -> dict[str, Any] | None:
        try:
            return server.call(
                self._signed_in, "agent/find", {"name": name, "remote": self._project.remote}
            )
        except NotFound:
            return None

    def _caution(self, found: dict[str, Any]) -> str:
        other = f"For one of its own, pass --agent {self._username}/NAME."
        if not found["is_own"]:
            return (
                " It is not yours: its prompt will steer your model, "
                f"and others will read what that saves. {other}"
            )
        if found["belongs_elsewhere"]:
            return (
                f" It belongs to another repository, and the two will share their memory. {other}"
            )
        return ""

    def _ask(self) -> str:
        candidates = self._candidates_by_remote() or self._candidates_by_name()
        if self._asks:
            if addresses := self._list_addresses():
                click.echo(f"Your agents: {', '.join(addresses)}")
            default = candidates[0] if candidates else None
            return click.prompt("Agent for this project (a new name creates it)", default=default)
        if not candidates:
            raise Invalid("Name the agent with --agent.")
        if len(candidates) > 1:
            raise Invalid(
                f"Several agents belong to this repository: {', '.join(candidates)}. "
                "Choose with --agent."
            )
        return candidates[0]

    def _candidates_by_remote(self) -> list[str]:
        """Return one's own agents for this remote, or else those that others have shared."""
        if not self._project.remote:
            return []
        addresses = self._list_addresses(remote=self._project.remote)
        own = [address for address in addresses if address.startswith(f"{self._username}/")]
        return own or addresses

    def _candidates_by_name(self) -> list[str]:
        """Return the first suggested name that is free, or whose agent no other project has."""
        for name in self._suggested_names():
            address = f"{self._username}/{name}"
            found = self.find(address)
            if found is None:
                return [address]
            elsewhere = set(allowed_agents.folders_using(found["address"])) - {
                self._project.main_root
            }
            if not (found["has_remote"] or elsewhere):
                return [address]
        return []

    def _suggested_names(self) -> Iterator[str]:
        if name := self._project.name():
            yield name
            owner = self._project.remote.split("/")[-2:-1] or [self._project.main_root.parent.name]
            yield text.slugify(f"{owner[0]} {name}")
            yield from text.numbered(name)

    def _list_addresses(self, remote: str = "") -> list[str]:
        agents = server.call(self._signed_in, "agent/list", {"remote": remote})["agents"]
        return [agent["address"] for agent in agents]

    def _create(self, wanted: str) -> str:
        owner, _, name = wanted.rpartition("/")
        if not name:
            raise Invalid("Name the agent with --agent.")
        if owner not in ("", self._username):
            raise NotFound(
                f"You have no access to {quoted(wanted)} at {self._signed_in.url}. "
                "Ask its owner to share it and "
                "accept that in your inbox, or choose another with --agent."
            )
        if self._is_dry_run:
            address = f"{self._username}/{name}"
            click.echo(f"Would create the agent {quoted(address)}.")
            return address
        address = server.call(self._signed_in, "agent/create", {"name": name})["address"]
        click.echo(f"Created the agent {address}.")
        return address
