"""The choices of an import's preview. Their number depends on what was found, so no form class lists them."""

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
        if address := values.get(f"agent{_suffix(number)}", "").strip():
            choices.addresses[number] = address
        if f"leave{_suffix(number)}" in values:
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
    return urlencode(
        {
            name: str(value)
            for name, value in values.items()
            if value and not name.startswith(_NOT_CHOICES)
        }
    )


def as_shown(plan: Plan, choices: Choices) -> list[ShownPart]:
    """A plan that was refused has no parts. It gets a blank one, so that another agent can be named."""
    parts = []
    for report in plan.reports or [Report(0)]:
        conflicts = []
        for line in report.lines:
            if line.versions:
                side = choices.sides.get(line.versions.key, "")
                conflicts.append(Conflict(line, editing.changes(*line.versions), side))
        address = choices.addresses.get(report.number, "")
        is_left = report.number in choices.left_because
        parts.append(ShownPart(report, _suffix(report.number), address, is_left, conflicts))
    return parts


def _suffix(number: int) -> str:
    return f"-{number}" if number else ""
