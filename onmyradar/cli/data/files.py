"""The commands `import` and `export`."""

import gc
import sys
from pathlib import Path

import click

from onmyradar.cli import credential
from onmyradar.cli.backends import backend_for
from onmyradar.cli.data import import_report, uploader
from onmyradar.cli.database import local_actor
from onmyradar.cli.startup import user_option
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.file_set import FileSet
from onmyradar.transfer.finding import archives, from_disk
from onmyradar.transfer.importer import applying, planning
from onmyradar.transfer.importer.choices import Answer, Choices, Side
from onmyradar.transfer.importer.planning import Plan

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@click.command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@user_option
@click.option(
    "--agent", default="", metavar="NAME", help="Created if need be. Default: the project's name."
)
@click.option(
    "--company",
    default="",
    metavar="NAME",
    help="For an .agents tree. Default: the project's name.",
)
@click.option(
    "--rules", is_flag=True, help="Also import CLAUDE.md, AGENTS.md, Cursor's rules and the like."
)
@click.option(
    "--update",
    "answer",
    flag_value=Answer.UPDATE.value,
    help="These files are a source imported before.",
)
@click.option(
    "--add-as-new", "answer", flag_value=Answer.NEW.value, help="These files are another source."
)
@click.option(
    "--on-conflict",
    type=click.Choice([side.value for side in Side]),
    help="Take the file's, or keep mine.",
)
@click.option(
    "--prune", is_flag=True, help="Move memories whose file was deleted to Recently deleted."
)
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

    An .agents tree becomes a company with its squads. Signed in, it uploads the files, and prints
    the link where you confirm the import.
    """
    if signed_in := credential.current(username):
        if on_conflict:
            raise Invalid(
                "On a server you settle conflicts in the preview. Leave out --on-conflict."
            )
        options = {"company": company, "rules": rules, "answer": answer, "prune": prune}
        link = uploader.upload(signed_in, list(paths), agent=agent, **options)
        click.echo(
            "Uploaded. Nothing is imported until you confirm it, "
            f"within {limits.UPLOAD_MINUTES} minutes, at:"
        )
        click.echo(f"\n  {link}")
        return
    # A plan's objects all live until the end, so looking for garbage among them only takes time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    actor = local_actor(username)
    found = from_disk.find(list(paths))
    choices = Choices(side=on_conflict or "", prunes=prune, takes_rules=rules)
    choices.aim(found, agent=agent, company=company, answer=answer or "")
    plan = _plan_with_progress_bar(actor, found, choices)
    while plan.needs_an_answer:
        import_report.ask(plan, choices)
        plan = _plan_with_progress_bar(actor, found, choices)
    if not dry_run:
        applying.apply(plan)
    import_report.show(plan, dry_run=dry_run)
    if plan.brings_nothing:
        if plan.leaves_rules:
            only_rules = " Found only rules, which need --rules."
        else:
            only_rules = ""
        raise Invalid(from_disk.looked_for(list(paths)) + only_rules)


@click.command()
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@user_option
@click.option("--agent", metavar="NAME", help="Written as a folder that Claude Code can use.")
@click.option("--company", metavar="NAME", help="Written as DIR/.agents.")
@click.option(
    "--update", is_flag=True, help="Refresh an earlier export in DIR. Edited files are left."
)
def export(
    target: Path, username: str | None, agent: str | None, company: str | None, update: bool
) -> None:
    """Write an agent or a company as files. A DIR that ends in .zip makes a zip."""
    exported = exporting.Export(
        **backend_for(username).perform("export", agent=agent, company=company)
    )
    if any(Path(path).anchor or ".." in Path(path).parts for path in exported.files):
        raise Invalid("The export names a file outside its folder, so nothing was written.")
    if update and archives.is_zip(target.name):
        raise Invalid("Only a folder can be updated. Export to a new zip instead.")
    if update:
        done = exported.update(target)
        click.echo(
            f"Updated {target}: {len(done.written):,} written, {len(done.removed):,} removed."
        )
        for path in done.left:
            click.echo(
                f"Left {text.one_line(path)}, which may have been edited. Import or delete it, "
                "then update again."
            )
    else:
        exported.write_to(target)
        click.echo(f"Exported {text.counted(len(exported.files), 'file')} to {target}.")
    for warning in exported.warnings:
        click.echo(f"Warning: {warning}", err=True)


def _plan_with_progress_bar(actor: Actor, found: list[FileSet], choices: Choices) -> Plan:
    count = sum(len(each.files) for each in found)
    with click.progressbar(
        length=count, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        return planning.make(actor, found, choices, on_file=lambda: bar.update(1))
