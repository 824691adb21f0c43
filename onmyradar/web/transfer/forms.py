"""Reads the choices of an import's preview. Their number varies, so no form class lists them."""

from typing import NamedTuple

from django.http import QueryDict
from django.utils.http import urlencode

from onmyradar.transfer.importer.choices import Choices
from onmyradar.transfer.importer.planning import Plan
from onmyradar.transfer.report import Line, Report
from onmyradar.web.documents import editing

_SIDE = "side-"
_NOT_CHOICES = ("csrfmiddlewaretoken", "once", "preview", "plan", _SIDE)


class Conflict(NamedTuple):
    line: Line
    changes: list[editing.Change]
    side: str


class ShownPart(NamedTuple):
    report: Report
    suffix: str  # The names of its fields end in this.
    address: str
    is_left: bool
    conflicts: list[Conflict]


def choices_in(values: QueryDict, set_count: int) -> Choices:
    sides = {
        name.removeprefix(_SIDE): values.get(name, "") for name in values if name.startswith(_SIDE)
    }
    choices = Choices(sides=sides, prunes="prune" in values, takes_rules="rules" in values)
    for number in range(set_count):
        choices.answers[number] = values.get(f"source-{number}", "")
        # A part of the preview has one set of fields, however many sources it holds.
        first = values.get(f"part-{number}", str(number))
        suffix = _suffix(first)
        if address := values.get(f"agent{suffix}", "").strip():
            choices.addresses[number] = address
        if f"leave{suffix}" in values:
            choices.left_because[number] = "You left it out."
    return choices


def preselecting(choices: Choices) -> str:
    """Return the query from which `choices_in` reads these choices."""
    values = {"rules": "on" if choices.takes_rules else "", "prune": "on" if choices.prunes else ""}
    values |= {f"agent{_suffix(number)}": address for number, address in choices.addresses.items()}
    values |= {f"source-{number}": answer for number, answer in choices.answers.items()}
    values |= {f"leave{_suffix(number)}": "on" for number in choices.left_because}
    return urlencode({name: value for name, value in values.items() if value})


def for_another_preview(values: QueryDict) -> str:
    """Return the query that shows the posted choices again."""
    names = [name for name in values if not name.startswith(_NOT_CHOICES)]
    return urlencode({name: str(values[name]) for name in names if values[name]})


def as_shown(plan: Plan, choices: Choices) -> list[ShownPart]:
    """Return the preview's parts. A refused plan gets a blank one, in which to name an agent."""
    parts = []
    for report in plan.reports or [Report([0])]:
        conflicts = []
        for line in report.lines:
            if line.versions:
                side = choices.sides.get(line.versions.key, "")
                conflicts.append(Conflict(line, editing.changes(*line.versions), side))
        first = report.numbers[0]
        address = choices.addresses.get(first, "")
        is_left = first in choices.left_because
        parts.append(ShownPart(report, _suffix(first), address, is_left, conflicts))
    return parts


def _suffix(number: int | str) -> str:
    """Return the end of a part's field names. The first part's have none."""
    return f"-{number}".removesuffix("-0")
