"""Define what a tool is, and how its arguments are read.

Schemas are written by hand because clients need one plain `type` per property. Arguments are read
leniently because models send `"3"` for a number and `null` for an optional.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound, near_names, quoted


class UnknownTool(NotFound):
    """MCP reports an unknown tool as a protocol error. Any other refusal is a tool's result."""


@dataclass(frozen=True)
class Argument:
    name: str
    description: str
    type: Literal["string", "integer", "array"] = "string"
    required: bool = True
    choices: tuple[str, ...] = ()
    separator: str = ","  # This divides a list that a model sends as one string.

    @property
    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": self.type, "description": self.description}
        if self.choices:
            schema["enum"] = list(self.choices)
        if self.type == "array":
            schema["items"] = {"type": "string"}
        return schema

    def read(self, value: object) -> object:
        """Convert what the model sent to this argument's type, or refuse it."""
        if self.type == "integer":
            return self._integer(value)
        if self.type == "array":
            return self._strings(value)
        if isinstance(value, str):
            text = value
        else:
            # Some clients parse text that looks like JSON before they send it.
            text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        if self.choices and (text := text.strip().lower()) not in self.choices:
            raise Invalid(
                f"{quoted(text)} is not a valid {self.name}. Use one of: {', '.join(self.choices)}."
            )
        return text

    def _integer(self, value: object) -> int:
        """Read a whole number, which may be written as 4, "4", 4.0 or "r4"."""
        if found := re.fullmatch(r"r?(-?[0-9]{1,15})(\.0)?", str(value).strip()):
            return int(found[1])
        raise Invalid(f"`{self.name}` must be a whole number, not {quoted(str(value))}.")

    def _strings(self, value: object) -> list[str]:
        """Read a list of strings, which may be written as JSON text or with separators."""
        if isinstance(value, str):
            text = value
            value = [part.strip() for part in text.split(self.separator) if part.strip()]
            if text.lstrip().startswith("["):
                with suppress(ValueError, RecursionError):
                    value = json.loads(text)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
        raise Invalid(f"`{self.name}` must be a list of strings.")

    def is_absent(self, value: object) -> bool:
        """Say whether the value counts as left out. "" does, unless the argument is free text."""
        is_free_text = self.type == "string" and not self.choices
        return value is None or (value == "" and not is_free_text)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    run: Callable[..., str]  # It takes the calling Actor, then the arguments by name.
    arguments: tuple[Argument, ...] = ()
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False
    meta: dict[str, Any] = field(default_factory=dict)
    # This says whether the caller could ever use the tool, and so whether it is listed. A caller
    # who calls it all the same is refused by the service.
    is_offered_to: Callable[[Actor], bool] = lambda caller: True

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {argument.name: argument.schema for argument in self.arguments},
            "required": [argument.name for argument in self.arguments if argument.required],
            "additionalProperties": False,
        }

    def read(self, given: Mapping[str, object]) -> dict[str, object]:
        """Return the given arguments, converted to their types. Refuse unknown or missing ones."""
        names = [argument.name for argument in self.arguments]
        for name in given:
            if name not in names:
                takes = ", ".join(names) or "no arguments"
                raise Invalid(
                    f"Unknown argument {quoted(name)}.{near_names(name, names)} "
                    f"{self.name} takes {takes}."
                )
        values = {}
        for argument in self.arguments:
            value = given.get(argument.name)
            if not argument.is_absent(value):
                values[argument.name] = argument.read(value)
            elif argument.required:
                choices = ""
                if argument.choices:
                    choices = f" Use one of: {', '.join(argument.choices)}."
                raise Invalid(f"`{argument.name}` is missing. {argument.description}{choices}")
        return values


optional = partial(Argument, required=False)

SESSION = Argument("session", "From load_agent.")
OLD = optional("old", "For an edit: exact text that occurs once in the body.")
NEW = optional("new", "For an edit: what replaces it. Empty deletes it.")
NOTE = optional("note", "Why, in a line, for the person who reviews it.")
BODY_OFFSET = optional("offset", "For a long body: where to go on, as the reply says.", "integer")
# Without this, Claude Code defers a tool: the model has to search for it before it can call it.
NEVER_DEFERRED: dict[str, Any] = {"anthropic/alwaysLoad": True}
# Without this, Claude Code writes a result of over 50,000 characters to a file instead of showing
# it.
LONG_RESULT: dict[str, Any] = {"anthropic/maxResultSizeChars": 500_000}
