"""This table lists each layer, who holds it, and which roles load and write it.

The numbered layers make up the cascade, which an agent in a squad loads in that order.
"""

from typing import Literal, NamedTuple

from django.db import models


class Role(models.TextChoices):
    SCANNER = "scanner"
    WORKER = "worker"
    LEAD = "lead"
    EVALUATOR = "evaluator"


class Kind(NamedTuple):
    name: str
    number: int | None  # This is None for a layer outside the cascade.
    scope: Literal["company", "squad", "agent"]
    readers: frozenset[str]
    writers: frozenset[str]  # This limits only agents. People with access may write any layer.
    purpose: str


_ALL = frozenset(Role.values)
_NOT_SCANNERS = _ALL - {Role.SCANNER}
_LEAD = frozenset({Role.LEAD})
_EVALUATOR = frozenset({Role.EVALUATOR})

SYSTEM = Kind("system", 0, "company", _ALL, frozenset(), "Rules for every agent. Never dropped.")
STATE = Kind("state", 4, "agent", _ALL, _ALL, "Where this agent left off.")
LEARNINGS = Kind(
    "learnings", None, "squad", _ALL, _ALL, "What the squad has found out. Read on demand."
)
KINDS = {
    kind.name: kind
    for kind in (
        SYSTEM,
        Kind("strategy", 1, "company", _ALL, frozenset(), "Where the company is going."),
        Kind("goals", 2, "squad", _ALL, _LEAD, "What the squad is to achieve."),
        Kind(
            "active-work",
            3,
            "squad",
            _NOT_SCANNERS,
            _NOT_SCANNERS,
            "What is under way, and by whom.",
        ),
        STATE,
        Kind("feedback", 5, "squad", _NOT_SCANNERS, _EVALUATOR, "How the last work was judged."),
        Kind("briefing", 6, "company", _LEAD | _EVALUATOR, _LEAD, "Today's news across squads."),
        LEARNINGS,
    )
}
