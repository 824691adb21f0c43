"""An event is what a hook tells the server. It has the same shape for every client."""

from typing import Literal

from pydantic import BaseModel, Field

from onmyradar.context import short_load
from onmyradar.core import limits


class Event(BaseModel):
    # "command" comes before a shell command, "result" after it, and "end" at the end of a turn.
    kind: Literal[
        "start", "resume", "prompt", "file", "subagent", "compact", "command", "result", "end"
    ]
    conversation: str = Field("", max_length=limits.PATH_CHARS)
    # This identifies the subagent, if any, because a subagent has a context of its own.
    listener: str = Field("", max_length=limits.PATH_CHARS)
    client: str = ""
    branch: str = ""
    agent: str = ""
    # This is the project's git remote, which may be blank. It is set only if the agent is named by
    # nothing but a workspace file that `init` has not recorded.
    unrecorded_remote: str | None = None
    budget: int | None = None
    briefs: list[str] = []
    is_fresh: bool = False  # The client has dropped what it was given.
    is_own_agent: bool = False  # The subagent's type is mapped to `agent`.
    # This event may bring a load that the conversation has lost.
    can_load: bool = False
    # The client keeps this much of each part of the answer.
    size: int = Field(limits.HOOK_CHARS, ge=limits.HOOK_CHARS, le=limits.WHOLE_LOAD_SIZE)
    part_count: int = Field(1, ge=1, lt=100)
    counts_bytes: bool = False
    prompt: str = Field("", repr=False, max_length=limits.HOOK_PROMPT_CHARS)
    root: str = Field("", max_length=limits.PATH_CHARS)  # The paths are in this project folder.
    paths: list[str] = Field([], max_length=limits.HOOK_PATHS)
    is_edit: bool = False  # The tool changed the files, and did not just read them.
    command: str = Field("", repr=False, max_length=limits.HOOK_COMMAND_CHARS)
    has_failed: bool = False
    # This is the command's output, if it may hold an error.
    output: str = Field("", repr=False, max_length=limits.HOOK_OUTPUT_CHARS)
    counts_as_turn: bool = False  # No prompt was sent for the turn that ends here.
    # These are the names of the memories that the edits of the turn have outdated.
    outdated: list[str] = Field([], max_length=limits.MEMORIES_PER_AGENT)
    # The workspace file has switched these off, or the client would drop them at this event.
    left_out: set[str] = set()
    seconds: float | None = None  # The hook waits this long for the answer.

    @property
    def width(self) -> short_load.Measure:
        """Return the measure of text that the client's limit uses: bytes or characters."""
        if self.counts_bytes:
            return short_load.BYTES
        return short_load.CHARACTERS

    @property
    def room(self) -> int:
        """Return how much one part may hold, leaving room for the line end that the hook adds."""
        return self.size - len("\n")
