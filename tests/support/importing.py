"""Imports as the command does, without a process."""

from onmyradar.transfer.file_set import File
from onmyradar.transfer.finding import from_disk, from_upload
from onmyradar.transfer.importer import applying, planning
from onmyradar.transfer.importer.choices import Choices


def uploaded(files):
    """Return what is found in an upload of these texts or bytes, by their paths."""
    as_bytes = {
        path: data if isinstance(data, bytes) else data.encode() for path, data in files.items()
    }
    return from_upload.find([File(path, data) for path, data in as_bytes.items()])


def planned(actor, found, address="", answer="", **options):
    choices = Choices(**options)
    choices.aim(found, agent=address, company="", answer=answer)
    return planning.make(actor, found, choices)


def imported(actor, found, address="", *, dry_run=False, **options):
    """Return the first report."""
    plan = planned(actor, found, address, **options)
    if not dry_run:
        applying.apply(plan)
    return plan.reports[0]


def import_files(person, agent, folder, files):
    """Write the files, import them into the agent, and return the report's lines by path."""
    for path, content in files.items():
        (folder / "notes" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "notes" / path).write_text(content)
    return {
        line.path: line
        for line in imported(person.actor, from_disk.find([folder / "notes"]), str(agent)).lines
    }
