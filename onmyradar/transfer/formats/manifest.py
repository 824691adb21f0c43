"""Defines `_agent/agent.json`, which holds what Claude Code's files have no place for."""

import json
from dataclasses import asdict, field

from pydantic import TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from onmyradar.core.refusals import Invalid


@dataclass
class Manifest:
    """What an export says beyond its files. It lists memories by their paths."""

    description: str = ""
    pinned: list[str] = field(default_factory=list)
    # They keep their place in the load order.
    not_from_owner: list[str] = field(default_factory=list)
    # These are the names that their files' names do not give.
    names: dict[str, str] = field(default_factory=dict)
    # These are other names that links use, as after a merge.
    aliases: dict[str, list[str]] = field(default_factory=dict)
    # The digests of the prompt and briefs tell later who changed one.
    digests: dict[str, str] = field(default_factory=dict)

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
