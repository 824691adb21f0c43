from collections.abc import Iterable
from pathlib import Path

import click
from rich.console import Console
from rich.progress import track

from onmyradar.cli.base import DatabaseCommand, acting_user, user_option
from onmyradar.core import text
from onmyradar.transfer import importing, sources
from onmyradar.transfer.entries import Entry
from onmyradar.transfer.report import Outcome, Report

_COLOURS = {
    Outcome.CREATED: "green",
    Outcome.UPDATED: "cyan",
    Outcome.CONFLICT: "red",
    Outcome.SKIPPED: "yellow",
}


@click.command("import", cls=DatabaseCommand)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@user_option
@click.option("--agent", default="", metavar="NAME", help="Created if need be. Default: the folder's name.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
def import_(paths: tuple[Path, ...], username: str | None, agent: str, dry_run: bool) -> None:
    """Import Claude Code's memory: a memory folder, a project folder or single files."""
    actor = acting_user(username).actor
    report = importing.run(actor, sources.from_paths(list(paths)), address=agent, dry_run=dry_run, track=_progress)
    _print(report)
    target = f"{'the new agent ' * report.created_agent}{report.agent}"
    click.echo(
        f"{'Dry run; nothing changed. Would import' if dry_run else 'Imported'} into {target}. {report.summary}."
    )


def _progress(entries: list[Entry]) -> Iterable[Entry]:
    console = Console(stderr=True)
    return track(entries, "Importing", console=console, transient=True) if console.is_terminal else entries


def _print(report: Report) -> None:
    for line in report.lines:
        outcome = click.style(f"{line.outcome:<9}", fg=_COLOURS.get(line.outcome))
        names = f"-> {', '.join(line.names)}" if line.names else ""
        details = f"({'adjusted: ' * line.adjusted}{'; '.join(line.details)})" if line.details else ""
        click.echo(f"{outcome} {text.one_line(f'{line.path} {names} {details}')}")
    for warning in report.warnings:
        click.echo(f"{click.style('warning  ', fg='yellow')} {text.one_line(warning)}")
