"""What an import did, or needs to know, in the terminal's words."""

import click

from onmyradar.core import text
from onmyradar.transfer.importer.batch import Batch, Part
from onmyradar.transfer.report import Line, Outcome, Versions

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


def show(job: Batch) -> None:
    for report in job.reports:
        for line in report.lines:
            _show_line(line)
        for warning in report.warnings:
            click.echo(f"{click.style('warning  ', fg='yellow')} {text.one_line(warning)}")
    for outcome, advice in _ADVICE.items():
        if any(report.count(outcome) for report in job.reports):
            click.echo(advice)
    if not job.choices.takes_rules and job.has_rules_to_offer:
        click.echo("To import the rules too, add --rules.")
    deed = "Dry run; nothing changed. Would import" if job.dry_run else "Imported"
    for report in job.reports:
        if report.target:
            click.echo(f"{deed} into {report.target_phrase}. {report.summary}.")


def question(part: Part) -> str:
    asked = part.report.question
    assert asked
    option = "--company" if part.is_tree else "--agent"
    ways = [f"add --update {option} {each.address} to update what came from {each.phrase}" for each in asked.namesakes]
    if asked.needs_name:
        ways.append(f"say where they go with {option} NAME")
    else:
        ways.append("add --add-as-new to import them beside it")
    where = part.sources[0].root or part.sources[0].project
    return f"Nothing was imported from {where}. {asked.why} To go on, {'; or '.join(ways)}."


def _show_line(line: Line) -> None:
    outcome = click.style(f"{line.outcome:<9}", fg=_COLOURS.get(line.outcome))
    names = f"-> {', '.join(line.names)}" if line.names else ""
    label = "adjusted: " if line.adjusted else ""
    details = f"({label}{'; '.join(line.details)})" if line.details else ""
    click.echo(f"{outcome} {text.one_line(f'{line.path} {names} {details}')}")
    if line.versions:
        _show_difference(line.versions)


def _show_difference(versions: Versions) -> None:
    here, file = ("\n".join(content.values()).split("\n") for content in (versions.here, versions.file))
    for label, colour, lines, others in (("mine", "red", here, set(file)), ("file", "green", file, set(here))):
        differing = [line for line in lines if line not in others]
        for line in differing[:_DIFFERING_LINES]:
            click.secho(f"    {label}: {text.shorten(text.one_line(line), 200)}", fg=colour)
        if len(differing) > _DIFFERING_LINES:
            click.echo(f"    {label}: and {text.counted(len(differing) - _DIFFERING_LINES, 'more line')}")
