"""Describes what `onmyradar import` sends to a server: the files, and choices to preselect."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from onmyradar.transfer.file_set import FileSet, Listed, require_within_limits, storable
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.importer.choices import Answer


class SentImport(BaseModel):
    model_config = uploads.AS_JSON

    sources: list[FileSet]
    machine: str = ""
    agent: str = ""
    company: str = ""
    answer: Answer | None = None
    rules: bool = False
    prune: bool = False

    def require_within_limits(self) -> None:
        sizes = []
        for source in self.sources:
            sizes += [len(file.data) for file in source.files.values()]
        require_within_limits(files=max(len(sizes), len(self.sources)), size=sum(sizes))

    def received(self) -> list[FileSet]:
        """Return the sources, with their files checked as any upload's are."""
        return [self._checked(source) for source in self.sources]

    def _checked(self, sent: FileSet) -> FileSet:
        checked = replace(
            sent, size=0, files={}, label=storable(sent.label), prefix=storable(sent.prefix)
        )
        # The place tells a repeated import from another, but must never be taken for a path on the
        # server.
        checked.place = sent.place and storable(f"on {self.machine}: {sent.place}")
        checked.project = f"on {self.machine}: {sent.project}"
        for file in sent.files.values():
            if file.modified and file.modified.tzinfo:
                modified = file.modified
            else:
                modified = None
            checked.add(
                Listed(file.path, len(file.data), partial(bytes, file.data), modified),
                is_named=True,
            )
        return checked
