import sys
from pathlib import Path

import click

from onmyradar.agents import agents
from onmyradar.cli.base import DatabaseCommand, acting_user
from onmyradar.cli.start import user_option
from onmyradar.core import text
from onmyradar.core.refusals import Invalid
from onmyradar.squads import companies
from onmyradar.transfer.exporter import exporting, tree_export
from onmyradar.transfer.formats import tree_layout
from onmyradar.transfer.importer import from_disk
from onmyradar.transfer.importer.importing import Import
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
@click.option("--company", default="", metavar="NAME", help="For an .agents tree. Default: the project's name.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
def import_(paths: tuple[Path, ...], username: str | None, agent: str, company: str, dry_run: bool) -> None:
    """Import Claude Code's memory: a memory folder, a project folder, single files or a zip.

    An .agents tree becomes a company with its squads.
    """
    actor = acting_user(username).actor
    source = from_disk.from_paths(list(paths), prefer_tree=not agent)
    if tree_layout.is_tree(source) and agent:
        raise Invalid("This is an .agents tree, which becomes a company. Use --company instead of --agent.")
    if company and not tree_layout.is_tree(source):
        raise Invalid("--company is for an .agents tree, and none was found there. Use --agent.")
    job = Import(actor, source, agent or company, dry_run)
    _run_with_progress(job)
    _print(job.report)
    deed = "Dry run; nothing changed. Would import" if dry_run else "Imported"
    click.echo(f"{deed} into {job.report.target_phrase}. {job.report.summary}.")


@click.command(cls=DatabaseCommand)
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@user_option
@click.option("--agent", metavar="NAME", help="Written as a folder that Claude Code can use.")
@click.option("--company", metavar="NAME", help="Written as DIR/.agents.")
def export(target: Path, username: str | None, agent: str | None, company: str | None) -> None:
    """Write an agent or a company as files. A DIR that ends in .zip makes a zip."""
    actor = acting_user(username).actor
    if agent and not company:
        exported = exporting.of_agent(actor, agents.get(actor, agent))
    elif company and not agent:
        exported = tree_export.of_company(actor, companies.named(actor, company))
    else:
        raise Invalid("Give either --agent or --company.")
    exported.write_to(target)
    click.echo(f"Exported {text.counted(len(exported.files), 'file')} to {target}.")
    for warning in exported.warnings:
        click.echo(f"Warning: {warning}", err=True)


def _print(report: Report) -> None:
    for line in report.lines:
        outcome = click.style(f"{line.outcome:<9}", fg=_COLOURS.get(line.outcome))
        names = f"-> {', '.join(line.names)}" if line.names else ""
        label = "adjusted: " if line.adjusted else ""
        details = f"({label}{'; '.join(line.details)})" if line.details else ""
        click.echo(f"{outcome} {text.one_line(f'{line.path} {names} {details}')}")
    for warning in report.warnings:
        click.echo(f"{click.style('warning  ', fg='yellow')} {text.one_line(warning)}")


def _run_with_progress(job: Import) -> None:
    with click.progressbar(length=100, label="Importing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        for done, total in job.steps():
            bar.update(100 * done // total - bar.pos)
        bar.update(100 - bar.pos)
