"""`_agent/agent.json`: what an export knows that Claude Code's files have no place for."""

import json
from dataclasses import asdict, dataclass, field

from onmyradar.core.refusals import Invalid


@dataclass
class Manifest:
    """Memories are listed by file."""

    description: str = ""
    pinned: list[str] = field(default_factory=list)
    not_from_owner: list[str] = field(default_factory=list)  # They keep their place in the load order.
    names: dict[str, str] = field(default_factory=dict)  # Where the file's name does not give the memory's.
    aliases: dict[str, list[str]] = field(default_factory=dict)  # Other names that links use, as after a merge.
    digests: dict[str, str] = field(default_factory=dict)  # Of the prompt and briefs, to tell later who changed one.

    def dumps(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False, sort_keys=True) + "\n"

    @classmethod
    def loads(cls, content: str) -> "Manifest":
        try:
            given = json.loads(content)
            manifest = cls(**{key: given[key] for key in vars(cls()) if key in given})
            texts = [
                manifest.description,
                *manifest.pinned,
                *manifest.not_from_owner,
                *manifest.names.values(),
                *(alias for aliases in manifest.aliases.values() for alias in aliases),
                *manifest.digests.values(),
            ]
            "".join(texts)
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise Invalid(f"It is not as an export writes it, so no pins were restored: {error}.") from None
        return manifest
