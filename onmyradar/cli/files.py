import sys
from pathlib import Path

import click

from onmyradar.agents import agents
from onmyradar.cli import import_report
from onmyradar.cli.base import DatabaseCommand, acting_user
from onmyradar.cli.start import user_option
from onmyradar.core import text
from onmyradar.core.refusals import Invalid
from onmyradar.squads import companies
from onmyradar.transfer.exporter import exporting, tree_export
from onmyradar.transfer.importer import archives, as_before, batch, from_disk
from onmyradar.transfer.importer.again import Answer, Choices, Side
from onmyradar.transfer.importer.batch import Batch, Part


@click.command("import", cls=DatabaseCommand)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@user_option
@click.option("--agent", default="", metavar="NAME", help="Created if need be. Default: the project's name.")
@click.option("--company", default="", metavar="NAME", help="For an .agents tree. Default: the project's name.")
@click.option("--rules", is_flag=True, help="Also import CLAUDE.md, AGENTS.md, Cursor's rules and the like.")
@click.option("--update", "answer", flag_value=Answer.UPDATE.value, help="These files are a source imported before.")
@click.option("--add-as-new", "answer", flag_value=Answer.NEW.value, help="These files are another source.")
@click.option("--on-conflict", type=click.Choice([side.value for side in Side]), help="Take the file's, or keep mine.")
@click.option("--prune", is_flag=True, help="Move memories whose file was deleted to Recently deleted.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
def import_(
    paths: tuple[Path, ...],
    username: str | None,
    agent: str,
    company: str,
    rules: bool,
    answer: str | None,
    on_conflict: str | None,
    prune: bool,
    dry_run: bool,
) -> None:
    """Import a project's memory, a folder of memories, single files or a zip.

    An .agents tree becomes a company with its squads.
    """
    actor = acting_user(username).actor
    parts = batch.parts_of(actor, as_before.find(actor, list(paths), agent))
    _aim(parts, agent, company)
    for part in parts:
        part.answer = answer or ""
    job = Batch(actor, parts, Choices(side=on_conflict or "", prunes=prune, takes_rules=rules), dry_run)
    _run_with_progress(job)
    for part in parts:
        if part.report.question:
            raise Invalid(import_report.question(part))
    import_report.show(job)
    if job.brings_nothing:
        found = " Found only rules, which need --rules." if job.has_rules_to_offer and not rules else ""
        raise Invalid(from_disk.looked_for(list(paths)) + found)


def _aim(parts: list[Part], agent: str, company: str) -> None:
    """With a name, only what can go under that name is imported."""
    trees = [part for part in parts if part.is_tree]
    if company and not trees:
        raise Invalid("--company is for an .agents tree, and none was found there. Use --agent.")
    if agent and not company and trees and trees == parts:
        raise Invalid("This is an .agents tree, which becomes a company. Use --company instead of --agent.")
    for part in parts:
        part.address = company if part.is_tree else agent
        if (agent or company) and (part.is_side or not part.address):
            noun = "company" if part.is_tree else "agent"
            part.left_because = f"It belongs in another {noun}. Import without --{'agent' if agent else 'company'}."


@click.command(cls=DatabaseCommand)
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@user_option
@click.option("--agent", metavar="NAME", help="Written as a folder that Claude Code can use.")
@click.option("--company", metavar="NAME", help="Written as DIR/.agents.")
@click.option("--update", is_flag=True, help="Refresh an earlier export in DIR. Edited files are left.")
def export(target: Path, username: str | None, agent: str | None, company: str | None, update: bool) -> None:
    """Write an agent or a company as files. A DIR that ends in .zip makes a zip."""
    actor = acting_user(username).actor
    if agent and not company:
        exported = exporting.of_agent(actor, agents.get(actor, agent))
    elif company and not agent:
        exported = tree_export.of_company(actor, companies.named(actor, company))
    else:
        raise Invalid("Give either --agent or --company.")
    if update and archives.is_zip(target.name):
        raise Invalid("Only a folder can be updated. Export to a new zip instead.")
    if update:
        done = exported.update(target)
        click.echo(f"Updated {target}: {len(done.written):,} written, {len(done.removed):,} removed.")
        for path in done.left:
            click.echo(
                f"Left {text.one_line(path)}, which may have been edited. Import or delete it, then update again."
            )
    else:
        exported.write_to(target)
        click.echo(f"Exported {text.counted(len(exported.files), 'file')} to {target}.")
    for warning in exported.warnings:
        click.echo(f"Warning: {warning}", err=True)


def _run_with_progress(job: Batch) -> None:
    with click.progressbar(length=100, label="Importing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        for done, total in job.steps():
            bar.update(100 * done // total - bar.pos)
        bar.update(100 - bar.pos)
