"""Imports a folder as the command does, for tests that are not about the importer."""

from onmyradar.transfer.importer import batch, from_disk


def import_files(person, agent, folder, files):
    """Write the files, import their folder into the agent, and return the report's lines by path."""
    for path, content in files.items():
        (folder / "notes" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "notes" / path).write_text(content)
    run = batch.Batch(person.actor, [batch.Part([from_disk.from_paths([folder / "notes"])], address=str(agent))])
    list(run.steps())
    return {line.path: line for line in run.reports[0].lines}
