"""`_agent/agent.json`: what an export knows that Claude Code's files have no place for."""

import json
from dataclasses import asdict, field

from pydantic import TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from onmyradar.core.refusals import Invalid


@dataclass
class Manifest:
    """Memories are listed by file."""

    description: str = ""
    pinned: list[str] = field(default_factory=list)
    not_from_owner: list[str] = field(
        default_factory=list
    )  # They keep their place in the load order.
    names: dict[str, str] = field(
        default_factory=dict
    )  # Where the file's name does not give the memory's.
    aliases: dict[str, list[str]] = field(
        default_factory=dict
    )  # Other names that links use, as after a merge.
    digests: dict[str, str] = field(
        default_factory=dict
    )  # Of the prompt and briefs, to tell later who changed one.

    def dumps(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False, sort_keys=True) + "\n"

    @classmethod
    def loads(cls, content: str) -> "Manifest":
        try:
            return TypeAdapter(cls).validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(map(str, [*first["loc"][:1], first["msg"]]))
            raise Invalid(
                f"It is not as an export writes it, so no pins were restored: {cause}."
            ) from None
