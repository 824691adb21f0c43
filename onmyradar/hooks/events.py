"""What a hook tells the server, whichever client ran it."""

from typing import Literal

from pydantic import BaseModel, Field

from onmyradar.core import limits


class Event(BaseModel):
    kind: Literal["start", "prompt", "file", "subagent", "compact"]
    conversation: str = Field("", max_length=limits.PATH_CHARS)
    listener: str = Field("", max_length=limits.PATH_CHARS)  # A subagent has a context of its own.
    client: str = ""
    branch: str = ""
    agent: str = ""
    budget: int | None = None
    briefs: list[str] = []
    is_fresh: bool = False  # The client has dropped what it was given.
    is_own_agent: bool = False  # The subagent's type is mapped to `agent`.
    counts_bytes: bool = False
    prompt: str = Field("", repr=False, max_length=limits.HOOK_PROMPT_CHARS)
    paths: list[str] = Field([], max_length=limits.HOOK_PATHS)
    seconds: float | None = None  # How long the hook waits.
