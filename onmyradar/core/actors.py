"""Describes who is acting. Every service takes an `Actor`."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db import models

from onmyradar.core.refusals import Forbidden


class ActorKind(models.TextChoices):
    PERSON = "person"
    AGENT = "agent"
    IMPORT = "import"


class Writer(models.TextChoices):
    """How the writer of a text relates to the owner of the agent that holds it."""

    OWNER = "owner"
    IMPORTED = "imported"
    AGENT = "agent"
    COLLABORATOR = "collaborator"


_OWNERS_WRITERS = {
    ActorKind.PERSON: Writer.OWNER,
    ActorKind.AGENT: Writer.AGENT,
    ActorKind.IMPORT: Writer.IMPORTED,
}


WRITER_GROUP_LABELS = {
    "agent": "This agent",
    "people": "People",
    "imported": "Imported",
    "collaborators": "Collaborators",
}


def writer_group(key: str) -> dict[str, str]:
    """Return the field values that a list filters on for one of `WRITER_GROUP_LABELS`.

    An unknown key gives no filter.
    """
    groups: dict[str, dict[str, str]] = {
        "agent": {"writer": Writer.AGENT},
        "people": {"words_kind": ActorKind.PERSON},
        "imported": {"writer": Writer.IMPORTED},
        "collaborators": {"writer": Writer.COLLABORATOR},
    }
    return groups.get(key, {})


@dataclass(frozen=True)
class Actor:
    """The person, agent or import on whose behalf a service runs, and the limits on it."""

    user_id: int
    kind: ActorKind = ActorKind.PERSON
    tool: str = ""
    # An agent inside a load session reaches only the agent that it loaded.
    session_id: str = ""
    session_agent_id: int | None = None
    # A person may override the credential guard. The flag is ignored for agents and imports.
    keeps_credentials: bool = False
    # Where this actor only moves or restores a text, this is who wrote it.
    words_of: "Actor | None" = None
    # A stored text keeps its `Writer`, also when its agent gets another owner.
    written_as: str = ""
    # This digest of the tool call lets a retry of an agent's write be recognised.
    request: str = ""
    # The token that the actor signed in with may limit it to some agents, or to reading.
    only_agent_ids: frozenset[int] | None = None
    is_read_only: bool = False
    # This is the `Access` that the present request has worked out, so that no service asks again.
    known_access: Any = field(default=None, compare=False, repr=False)

    @property
    def is_agent(self) -> bool:
        return self.kind == ActorKind.AGENT

    def keeping_credentials(self) -> "Actor":
        """Return a copy of this actor that overrides the credential guard."""
        return replace(self, keeps_credentials=True)

    def carrying(self, writer: "Actor") -> "Actor":
        """Return a copy of this actor whose writes credit the text to `writer`."""
        return replace(self, words_of=writer)

    def writer_for(self, owner_id: int) -> Writer:
        """Return what kind of writer this actor is to the owner with that id."""
        if self.user_id == owner_id:
            return _OWNERS_WRITERS[self.kind]
        return Writer.COLLABORATOR

    def require_person(self, deed: str) -> None:
        """Refuse an agent. `deed` completes the message "Only a person can …"."""
        if self.is_agent:
            raise Forbidden(f"Only a person can {deed}. Ask them to do it in the app.")

    def require_every_agent(self, deed: str) -> None:
        """Refuse a connection that is limited to some agents. `deed` is what it tried to do."""
        if self.only_agent_ids is not None:
            raise Forbidden(f"This connection is limited to some agents, so it cannot {deed}.")

    def require_writer(self) -> None:
        """Refuse a connection that may only read."""
        if self.is_read_only:
            raise Forbidden("This connection may only read. Ask the person for one that may write.")
