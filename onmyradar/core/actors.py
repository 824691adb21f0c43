"""Who is acting. Every service takes an `Actor`."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db import models

from onmyradar.core.refusals import Forbidden


class ActorKind(models.TextChoices):
    PERSON = "person"
    AGENT = "agent"
    IMPORT = "import"


class Writer(models.TextChoices):
    """An actor as seen from the owner of what it wrote."""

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
    """The values that a revision has if it belongs to one of the groups by which lists filter."""
    groups: dict[str, dict[str, str]] = {
        "agent": {"writer": Writer.AGENT},
        "people": {"words_kind": ActorKind.PERSON},
        "imported": {"writer": Writer.IMPORTED},
        "collaborators": {"writer": Writer.COLLABORATOR},
    }
    return groups.get(key, {})


@dataclass(frozen=True)
class Actor:
    user_id: int
    kind: ActorKind = ActorKind.PERSON
    tool: str = ""
    # An agent inside a load session reaches only the agent that it loaded.
    session_id: str = ""
    session_agent_id: int | None = None
    # A person may override the credential guard. It counts for no one else.
    keeps_credentials: bool = False
    # Where this actor only moves or restores a text, this is who wrote it.
    words_of: "Actor | None" = None
    # A stored text keeps its `Writer`, also when its agent gets another owner.
    written_as: str = ""
    # A retry of an agent's write is known by these digests.
    request: str = ""
    # These are the limits of the token that it came with.
    only_agent_ids: frozenset[int] | None = None
    is_read_only: bool = False
    # This is the `Access` that the present request has worked out, so that no service asks again.
    known_access: Any = field(default=None, compare=False, repr=False)

    @property
    def is_agent(self) -> bool:
        return self.kind == ActorKind.AGENT

    def keeping_credentials(self) -> "Actor":
        return replace(self, keeps_credentials=True)

    def carrying(self, writer: "Actor") -> "Actor":
        return replace(self, words_of=writer)

    def writer_for(self, owner_id: int) -> Writer:
        return _OWNERS_WRITERS[self.kind] if self.user_id == owner_id else Writer.COLLABORATOR

    def require_person(self, deed: str) -> None:
        if self.is_agent:
            raise Forbidden(f"Only a person can {deed}. Ask them to do it in the app.")

    def require_every_agent(self, deed: str) -> None:
        if self.only_agent_ids is not None:
            raise Forbidden(f"This connection is limited to some agents, so it cannot {deed}.")

    def require_writer(self) -> None:
        if self.is_read_only:
            raise Forbidden("This connection may only read. Ask the person for one that may write.")
