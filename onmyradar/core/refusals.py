"""The one exception family of the services. Each message says what happened and what to do next."""

from collections.abc import Iterable
from typing import Any


class Refusal(Exception):
    """Nothing was changed. `field` names the input at fault, where there is one."""

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Invalid(Refusal):
    pass


class NameTaken(Invalid):
    def __init__(self, message: str, *, field: str = "name") -> None:
        super().__init__(message, field=field)


class HoldsCredential(Invalid):
    """A person may override it."""

    overridable = True


class HoldsRedacted(Invalid):
    """Nobody may override it. `where` opens the message, as in "The name"."""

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
    """A save was based on a revision that is no longer the current one. `current` is the document as it is now."""

    def __init__(self, current: Any, base: int) -> None:
        super().__init__(
            f"This {current.noun} is at r{current.revision}, but the change was based on r{base}."
        )
        self.current = current
        self.base = base


class Behind(Forbidden):
    """An editor's share is frozen at an older revision."""


def quoted(text: str) -> str:
    """Someone's input, made safe and short enough to repeat in a message."""
    from onmyradar.core import (
        credentials,  # Imported late, so that hooks and the bridge start quickly.
    )

    text = credentials.masked(text[:1_000])
    return repr(text if len(text) <= 80 else f"{text[:80]}…")


def near_names(name: str, names: Iterable[str]) -> str:
    """A sentence that suggests what `name` may have meant, or ""."""
    from rapidfuzz import fuzz, process  # Imported late, for the same reason.

    wanted = name[:200].lower().replace("_", "-")
    matches = process.extract(wanted, list(names), scorer=fuzz.WRatio, limit=3, score_cutoff=70)
    return f" Did you mean {' or '.join(match[0] for match in matches)}?" if matches else ""
