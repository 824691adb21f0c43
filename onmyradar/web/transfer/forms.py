"""The choices of an import's preview. Their number depends on what was found, so no form class lists them."""

from typing import NamedTuple

from django.http import QueryDict
from django.utils.http import urlencode

from onmyradar.transfer.importer.again import Choices
from onmyradar.transfer.importer.batch import Batch, Part
from onmyradar.transfer.report import Line
from onmyradar.web.documents import editing

_SIDE = "side-"
_NOT_CHOICES = ("csrfmiddlewaretoken", "once", "preview", _SIDE)


class ShownPart(NamedTuple):
    part: Part
    suffix: str  # Of its fields' names.
    conflicts: list[tuple[Line, list[editing.Change]]]


def apply(values: QueryDict, job: Batch) -> None:
    sides = {name.removeprefix(_SIDE): values.get(name, "") for name in values if name.startswith(_SIDE)}
    job.choices = Choices(sides=sides, prunes="prune" in values, takes_rules="rules" in values)
    for number, part in enumerate(job.parts):
        answer, _, meant = values.get(f"source{_suffix(number)}", "").partition(":")
        typed = values.get(f"agent{_suffix(number)}", "").strip()
        part.address = typed or meant
        # An answer about one agent says nothing about another that is then typed.
        part.answer = answer if not meant or typed in ("", meant, meant.rpartition("/")[2]) else ""
        part.left_because = "You left it out." if f"leave{_suffix(number)}" in values else ""


def preselecting(parts: list[Part], choices: Choices) -> str:
    """The query from which `apply` reads these choices."""
    values = {"rules": "on" if choices.takes_rules else "", "prune": "on" if choices.prunes else ""}
    for number, part in enumerate(parts):
        values[f"agent{_suffix(number)}"] = part.address
        values[f"source{_suffix(number)}"] = part.answer
        values[f"leave{_suffix(number)}"] = "on" if part.left_because else ""
    return urlencode({name: value for name, value in values.items() if value})


def for_another_preview(values: QueryDict) -> str:
    kept = QueryDict(mutable=True)
    kept.update({name: str(value) for name, value in values.items() if value and not name.startswith(_NOT_CHOICES)})
    return kept.urlencode()


def as_shown(job: Batch) -> list[ShownPart]:
    return [ShownPart(part, _suffix(number), _conflicts(part)) for number, part in enumerate(job.parts)]


def _conflicts(part: Part) -> list[tuple[Line, list[editing.Change]]]:
    lines = part.report.lines
    return [(line, editing.changes(line.versions.here, line.versions.file)) for line in lines if line.versions]


def _suffix(number: int) -> str:
    return f"-{number}" if number else ""
