"""What `onmyradar import` sends to a server: the sources that it found, and the choices to preselect."""

import base64
from typing import Annotated

from pydantic import AwareDatetime, Base64Bytes, BaseModel, BeforeValidator

from onmyradar.core import text
from onmyradar.transfer.importer.again import Answer
from onmyradar.transfer.source import Source, SourceFile, require_within_limits

# A file's name may hold what neither JSON nor a database can.
_Text = Annotated[str, BeforeValidator(lambda value: text.UNSTORABLE.sub("\ufffd", str(value)))]


class SentSource(BaseModel):
    """The fields of a `Source`."""

    files: list[tuple[_Text, Base64Bytes, AwareDatetime | None]]
    skipped: list[tuple[_Text, _Text]] = []
    name: _Text = ""
    root: _Text = ""
    project: _Text = ""
    place: _Text = ""
    is_whole: bool = True
    is_side: bool = False
    holds_rules: bool = False
    is_export: bool = False
    is_one_folder: bool = False

    @classmethod
    def of(cls, source: Source) -> "SentSource":
        files = [(file.path, base64.b64encode(file.data), file.modified) for file in source.files]
        return cls.model_validate(vars(source) | {"files": files})

    def received(self, machine: str) -> Source:
        """Its files are checked as any upload's are."""
        source = Source(**self.model_dump(exclude={"files"}))
        # It tells a repeated import from another, but must never be taken for a path on the server.
        source.root = self.root and f"on {machine}: {self.root}"
        for path, data, modified in self.files:
            if source.admits(path, len(data), is_named=True):
                source.add(SourceFile(path, data, modified))
        return source


class SentImport(BaseModel):
    sources: list[SentSource]
    machine: _Text = ""
    agent: _Text = ""
    company: _Text = ""
    answer: Answer | None = None
    rules: bool = False
    prune: bool = False

    def require_within_limits(self) -> None:
        sizes = [len(data) for source in self.sources for _, data, _ in source.files]
        require_within_limits(files=max(len(sizes), len(self.sources)), size=sum(sizes))
