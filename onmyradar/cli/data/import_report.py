"""What an import did, or needs to know, in the terminal's words."""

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
    Outcome.CONFLICT: "For conflicts, add --on-conflict file (take the file's) or --on-conflict mine (keep mine).",
    Outcome.GONE: "To move memories whose file is gone to Recently deleted, add --prune.",
}
_DIFFERING_LINES = 10


def show(plan: Plan, *, dry_run: bool) -> None:
    for report in plan.reports:
        for line in report.lines:
            _show_line(line)
        for warning in report.warnings:
            click.echo(f"{click.style('warning  ', fg='yellow')} {text.one_line(warning)}")
    for outcome, advice in _ADVICE.items():
        if plan.count(outcome):
            click.echo(advice)
    if plan.leaves_rules:
        click.echo("To import the rules too, add --rules.")
    deed = "Dry run; nothing changed. Would import" if dry_run else "Imported"
    for report in plan.reports:
        if report.target:
            click.echo(f"{deed} into {report.target_phrase}. {report.summary}.")


def ask(plan: Plan, choices: Choices) -> None:
    """Put the plan's first question. Where no one can answer, refuse and name the options that would."""
    report = next(report for report in plan.reports if report.needs_an_answer)
    question = next((question for question in report.questions if question.is_open), None)
    if not sys.stdin.isatty():
        raise Invalid(_refusal(report, question))
    if question is None:
        click.echo(f"{text.one_line(report.title)}: {report.why_no_target}")
        choices.addresses[report.number] = click.prompt(
            "Import into (a new name creates it)"
        ).strip()
        return
    click.echo(f"What is {text.one_line(question.label)}?\n  0. A new source")
    answers: list[str] = [Answer.NEW]
    for number, option in enumerate(question.options, start=1):
        click.echo(f"  {number}. An update of {text.one_line(option.phrase)}")
        answers.append(str(option.source_id))
    likely = answers.index(str(question.chosen or Answer.NEW))
    chosen = click.prompt("Number", type=click.IntRange(0, len(answers) - 1), default=likely)
    choices.answers[question.number] = answers[chosen]


def _refusal(report: Report, question: Question | None) -> str:
    flag = "--company" if report.is_tree else "--agent"
    ways = []
    for option in question.options if question else []:
        ways.append(f"add --update {flag} {option.address} to update {option.phrase}")
    if report.why_no_target:
        ways.append(f"say where they go with {flag} NAME")
    else:
        ways.append("add --add-as-new to import them beside it")
    why = report.why_no_target or "These files may be a source that was imported before."
    subject = question.label if question else report.title
    return f"Nothing was imported from {subject}. {why} To go on, {'; or '.join(ways)}."


def _show_line(line: Line) -> None:
    outcome = click.style(f"{line.outcome:<9}", fg=_COLOURS.get(line.outcome))
    names = f"-> {', '.join(line.names)}" if line.names else ""
    label = "adjusted: " if line.adjusted else ""
    details = f"({label}{'; '.join(line.details)})" if line.details else ""
    click.echo(f"{outcome} {text.one_line(f'{line.path} {names} {details}')}")
    if line.versions and line.outcome == Outcome.CONFLICT:
        _show_difference(line.versions)


def _show_difference(versions: Versions) -> None:
    here, file = (
        "\n".join(content.values()).split("\n") for content in (versions.here, versions.file)
    )
    for label, colour, lines, others in (
        ("mine", "red", here, set(file)),
        ("file", "green", file, set(here)),
    ):
        differing = [line for line in lines if line not in others]
        for line in differing[:_DIFFERING_LINES]:
            click.secho(f"    {label}: {text.shorten(text.one_line(line), 200)}", fg=colour)
        if len(differing) > _DIFFERING_LINES:
            click.echo(
                f"    {label}: and {text.counted(len(differing) - _DIFFERING_LINES, 'more line')}"
            )
