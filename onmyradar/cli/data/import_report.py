"""Prints what an import did, and asks what it needs to know."""

import sys

import click

from onmyradar.core import text
from onmyradar.core.refusals import Invalid
from onmyradar.transfer.importer.choices import Answer, Choices
from onmyradar.transfer.importer.planning import Plan
from onmyradar.transfer.report import Line, Outcome, Question, Report, Versions

_COLOURS = {
    Outcome.CREATED: "green",
    Outcome.UPDATED: "cyan",
    Outcome.CONFLICT: "red",
    Outcome.SKIPPED: "yellow",
    Outcome.GONE: "yellow",
}
_ADVICE = {
    Outcome.CONFLICT: (
        "For conflicts, add --on-conflict file (take the file's) or --on-conflict mine (keep mine)."
    ),
    Outcome.GONE: "To move memories whose file is gone to Recently deleted, add --prune.",
}
_DIFFERING_LINES = 10


def show(plan: Plan, *, dry_run: bool) -> None:
    for report in plan.reports:
        _show_report(report, is_headed=len(plan.reports) > 1)
    for outcome, advice in _ADVICE.items():
        if plan.count(outcome):
            click.echo(advice)
    if plan.leaves_rules:
        click.echo("To import the rules too, add --rules.")
    deed = "Imported"
    if dry_run:
        deed = "Dry run; nothing changed. Would import"
    for report in plan.reports:
        if report.target:
            click.echo(f"{deed} into {report.target_phrase}. {report.summary}.")


def ask(plan: Plan, choices: Choices) -> None:
    """Put the plan's first question.

    Where no one can answer, refuse and name the options that would.
    """
    report = next(report for report in plan.reports if report.needs_an_answer)
    question = next((question for question in report.questions if question.is_open), None)
    if not sys.stdin.isatty():
        raise Invalid(_unanswered_message(report, question))
    if question is None:
        click.echo(f"{text.one_line(report.title)}: {report.why_no_target}")
        address = click.prompt("Import into (a new name creates it)").strip()
        choices.addresses |= dict.fromkeys(report.numbers, address)
        return
    click.echo(f"What is {text.one_line(question.label)}?\n  0. A new source")
    answers: list[str] = [Answer.NEW]
    for number, option in enumerate(question.options, start=1):
        click.echo(f"  {number}. An update of {text.one_line(option.phrase)}")
        answers.append(str(option.source_id))
    likely = answers.index(str(question.chosen or Answer.NEW))
    chosen = click.prompt("Number", type=click.IntRange(0, len(answers) - 1), default=likely)
    choices.answers[question.number] = answers[chosen]


def _unanswered_message(report: Report, question: Question | None) -> str:
    flag = "--company" if report.is_tree else "--agent"
    ways = []
    subject = report.title
    if question:
        subject = question.label
        for option in question.options:
            ways.append(f"add --update {flag} {option.address} to update {option.phrase}")
    if report.why_no_target:
        ways.append(f"say where they go with {flag} NAME")
    else:
        ways.append("add --add-as-new to import them beside it")
    why = report.why_no_target or "These files may be a source that was imported before."
    return f"Nothing was imported from {subject}. {why} To go on, {'; or '.join(ways)}."


def _show_report(report: Report, *, is_headed: bool) -> None:
    if is_headed and report.target:
        click.secho(f"Files for {report.target}", bold=True)
    for line in report.lines:
        _show_line(line)
    for warning in report.warnings:
        click.echo(f"{click.style('warning  ', fg='yellow')} {text.one_line(warning)}")


def _show_line(line: Line) -> None:
    outcome = click.style(f"{line.outcome:<9}", fg=_COLOURS.get(line.outcome))
    words = line.path
    if line.names:
        words += f" -> {', '.join(line.names)}"
    if line.details:
        label = "adjusted: " if line.adjusted else ""
        words += f" ({label}{'; '.join(line.details)})"
    click.echo(f"{outcome} {text.one_line(words)}")
    if line.versions and line.outcome == Outcome.CONFLICT:
        _show_difference(line.versions)


def _show_difference(versions: Versions) -> None:
    mine = "\n".join(versions.here.values()).split("\n")
    in_file = "\n".join(versions.file.values()).split("\n")
    _show_lines_only_in("mine", "red", mine, set(in_file))
    _show_lines_only_in("file", "green", in_file, set(mine))


def _show_lines_only_in(label: str, colour: str, lines: list[str], others: set[str]) -> None:
    differing = [line for line in lines if line not in others]
    for line in differing[:_DIFFERING_LINES]:
        click.secho(f"    {label}: {text.shorten(text.one_line(line), 200)}", fg=colour)
    hidden = len(differing) - _DIFFERING_LINES
    if hidden > 0:
        click.echo(f"    {label}: and {text.counted(hidden, 'more line')}")
