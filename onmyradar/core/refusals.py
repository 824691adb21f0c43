"""Defines the exceptions that services raise.

Each message says what happened and what to do next.
"""

from collections.abc import Iterable
from typing import Any


class Refusal(Exception):
    """A service refused, and changed nothing. `field` names the input at fault, if any."""

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Invalid(Refusal):
    pass


class NameTaken(Invalid):
    def __init__(self, message: str, *, field: str = "name") -> None:
        super().__init__(message, field=field)


class HoldsCredential(Invalid):
    """The text holds a credential. A person may override this refusal."""

    overridable = True


class HoldsRedacted(Invalid):
    """The text holds a redacted string.

    Nobody may override this refusal. `where` opens the message, as in "The name".
    """

    def __init__(self, where: str, *, field: str = "") -> None:
        advice = (
            "Take it out. If the redaction was a mistake, the owner can lift it on the Redact page."
        )
        super().__init__(
            f"{where} holds text that was redacted, so nothing was saved. {advice}", field=field
        )


class LimitReached(Refusal):
    pass


class Forbidden(Refusal):
    """The actor may see the thing, but not do this to it."""


class NotFound(Refusal):
    """The thing does not exist, or the actor may not know that it does."""


class Stale(Refusal):
    """A save was based on a revision that is no longer the current one.

    `current` is the document as it is now.
    """

    def __init__(self, current: Any, base: int) -> None:
        super().__init__(
            f"This {current.noun} is at r{current.revision}, but the change was based on r{base}."
        )
        self.current = current
        self.base = base


class Behind(Forbidden):
    """An editor's share is frozen at an older revision."""


def quoted(text: str) -> str:
    """Return someone's input in quotes, masked and shortened for use in a message."""
    # This is imported late, so that hooks and the bridge start quickly.
    from onmyradar.core import credentials

    text = credentials.masked(text[:1_000])
    if len(text) > 80:
        text = f"{text[:80]}…"
    return repr(text)


def near_names(name: str, names: Iterable[str]) -> str:
    """Return a "Did you mean" sentence with the names closest to `name`, or "" if none is."""
    # This is imported late, so that hooks and the bridge start quickly.
    from rapidfuzz import fuzz, process

    wanted = name[:200].lower().replace("_", "-")
    matches = process.extract(wanted, list(names), scorer=fuzz.WRatio, limit=3, score_cutoff=70)
    if not matches:
        return ""
    return f" Did you mean {' or '.join(match[0] for match in matches)}?"
