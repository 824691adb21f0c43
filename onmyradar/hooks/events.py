"""What a hook tells the server, whichever client ran it."""

from typing import Literal

from pydantic import BaseModel, Field

from onmyradar.context import short_load
from onmyradar.core import limits


class Event(BaseModel):
    kind: Literal["start", "resume", "prompt", "file", "subagent", "compact"]
    conversation: str = Field("", max_length=limits.PATH_CHARS)
    listener: str = Field("", max_length=limits.PATH_CHARS)  # A subagent has a context of its own.
    client: str = ""
    branch: str = ""
    agent: str = ""
    # The project's remote, perhaps blank, if only a workspace file that `init` has not recorded names the agent.
    unrecorded_remote: str | None = None
    budget: int | None = None
    briefs: list[str] = []
    is_fresh: bool = False  # The client has dropped what it was given.
    is_own_agent: bool = False  # The subagent's type is mapped to `agent`.
    can_load: bool = False  # This prompt or file may bring a load that the conversation has lost.
    size: int = Field(
        limits.HOOK_CHARS, ge=limits.HOOK_CHARS, le=limits.WHOLE_LOAD_SIZE
    )  # Of each part.
    part_count: int = Field(1, ge=1, lt=100)
    counts_bytes: bool = False
    prompt: str = Field("", repr=False, max_length=limits.HOOK_PROMPT_CHARS)
    paths: list[str] = Field([], max_length=limits.HOOK_PATHS)
    seconds: float | None = None  # How long the hook waits.

    @property
    def width(self) -> short_load.Measure:
        return short_load.BYTES if self.counts_bytes else short_load.CHARACTERS

    @property
    def room(self) -> int:
        """What one part may hold, apart from the line end that the hook prints after it."""
        return self.size - len("\n")
