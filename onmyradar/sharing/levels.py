"""Define the levels of access that a share gives to the prompt and to the memory."""

from onmyradar.agents.models import Grant, Level, TeamShare
from onmyradar.core.refusals import Invalid

PROMPT_LEVELS = (Level.VIEW, Level.EDIT)
MEMORY_LEVELS = (Level.NONE, Level.VIEW, Level.EDIT)
PAIRS: dict[tuple[str, str], str] = {
    (Level.VIEW, Level.VIEW): "Reader",
    (Level.EDIT, Level.EDIT): "Editor",
    (Level.VIEW, Level.NONE): "Prompt only",
}

FOR_A_TEAM: dict[str, str] = {"prompt_access": Level.VIEW, "memory_access": Level.VIEW}
FOR_A_PERSON: dict[str, str] = {"prompt_access": Level.VIEW, "memory_access": Level.NONE}
NOT_SHARED = "none"


def cleaned(prompt_access: str, memory_access: str) -> dict[str, str]:
    """Check the two levels, and return them as the fields of a share."""
    if prompt_access not in PROMPT_LEVELS or memory_access not in MEMORY_LEVELS:
        raise Invalid("Prompt access is view or edit; memory access is none, view or edit.")
    return {"prompt_access": prompt_access, "memory_access": memory_access}


def name(prompt_access: str, memory_access: str) -> str:
    """Return what people call this pair of levels, such as "Reader"."""
    return PAIRS.get(
        (prompt_access, memory_access), f"Prompt: {prompt_access}, memory: {memory_access}"
    )


def version(share: Grant | TeamShare | None) -> str:
    """Describe a share for a form to send back, so that an old page cannot undo a later change."""
    if share is None:
        return NOT_SHARED
    return f"{share.prompt_access} {share.memory_access}"


def require_unchanged(share: Grant | TeamShare | None, shown: str, *, audience: str) -> None:
    """Refuse if a page showed the share differently. A caller without a page passes no `shown`."""
    if not shown or shown == version(share):
        return
    if share is None:
        now = "has been revoked"
    else:
        now = f"has been set to {name(share.prompt_access, share.memory_access)}"
    raise Invalid(
        f"Nothing was changed: the share with {audience} {now} since you opened this page."
    )
