"""The two levels of a share, and the names of their usual pairs."""

from onmyradar.agents.models import Level
from onmyradar.core.refusals import Invalid

PROMPT_LEVELS = (Level.VIEW, Level.EDIT)
MEMORY_LEVELS = (Level.NONE, Level.VIEW, Level.EDIT)
PAIRS: dict[tuple[str, str], str] = {
    (Level.VIEW, Level.VIEW): "Reader",
    (Level.EDIT, Level.EDIT): "Editor",
    (Level.VIEW, Level.NONE): "Prompt only",
}


def cleaned(prompt_access: str, memory_access: str) -> dict[str, str]:
    if prompt_access not in PROMPT_LEVELS or memory_access not in MEMORY_LEVELS:
        raise Invalid("Prompt access is view or edit; memory access is none, view or edit.")
    return {"prompt_access": prompt_access, "memory_access": memory_access}


def name(prompt_access: str, memory_access: str) -> str:
    return PAIRS.get((prompt_access, memory_access), f"Prompt: {prompt_access}, memory: {memory_access}")
