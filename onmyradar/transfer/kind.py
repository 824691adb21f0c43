"""Tells Redact what imports keep beside documents. This app has no kind of its own."""

from collections.abc import Callable

from onmyradar.agents.models import Prompt
from onmyradar.core import kinds
from onmyradar.memories.models import Memory
from onmyradar.transfer.models import Origin, Source, TreeAgent


def _mark_redacted(origin: Origin, holds_the_text: Callable[[str], bool]) -> None:
    if holds_the_text(origin.path):
        origin.path = f"{origin.memory.name}.md"
    if holds_the_text(origin.title):
        origin.title = ""
    origin.is_redacted = True
    origin.save()


kinds.register_beside(
    kinds.Beside(
        Memory, Origin, "memory", texts=("path", "title", "extra"), after_redaction=_mark_redacted
    ),
    kinds.Beside(Prompt, TreeAgent, "agent__prompt", texts=("extra",)),
    kinds.Beside(Prompt, Source, "agent__prompt", texts=("name", "place")),
)
