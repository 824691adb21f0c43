"""Files from a browser or a terminal, kept for the time between an import's preview and its confirmation."""

import io
import json
import zipfile
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter

from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, NotFound
from onmyradar.transfer.importer import archives
from onmyradar.transfer.models import Upload, UploadResult
from onmyradar.transfer.report import Report
from onmyradar.transfer.source import Source, SourceFile, agent_name, is_clutter, is_graph, require_within_limits

# In a kept upload the files are numbered, and this describes them: a zip cannot hold every path and time exactly.
_CONTENTS = "contents.json"
_REPORTS = TypeAdapter(list[Report])


def read(files: Sequence[SourceFile]) -> Source:
    if not files:
        raise Invalid("Choose Markdown files, a zip or a folder.")
    files = [file for file in files if not is_clutter(file.path)]
    require_within_limits(files=len(files), size=sum(len(file.data) for file in files))
    source = Source(
        is_whole=any("/" in file.path or archives.is_zip(file.path) or is_graph(file.path) for file in files)
    )
    for path, file in source.without_wrapper([(file.path, file) for file in files]):
        if archives.is_zip(path) and "/" not in file.path:
            source.name = source.name or agent_name(PurePosixPath(path).stem)
            archives.add_zip(source, path, file.data)
        elif source.admits(path, len(file.data), is_named="/" not in file.path):
            source.add(file._replace(path=path))
    source.require_files("the upload")
    return source


def keep(actor: Actor, source: Source, *others: Source) -> int:
    """In the database, since the confirmation may reach another host. A person has one at a time."""
    actor.require_writer()
    actor.require_every_agent("upload an import")
    contents = []
    numbered: dict[str, bytes] = {}
    for index, each in enumerate([source, *others]):
        listed = [(file.path, file.modified and file.modified.isoformat()) for file in each.files]
        fields = {name: value for name, value in vars(each).items() if name != "files" and not name.startswith("_")}
        contents.append([fields, listed])
        numbered |= {f"{index}/{number}": file.data for number, file in enumerate(each.files)}
    packed = archives.pack({_CONTENTS: json.dumps(contents), **numbered})
    Upload.objects.filter(user_id=actor.user_id).delete()
    return Upload.objects.create(user_id=actor.user_id, packed=packed).pk


def get(actor: Actor, upload_id: int) -> Source:
    """The first source. An upload from a browser has no other."""
    return sources_in(actor, upload_id)[0]


def sources_in(actor: Actor, upload_id: int) -> list[Source]:
    upload = Upload.objects.filter(user_id=actor.user_id, pk=upload_id, created_at__gt=_cutoff()).first()
    if upload is None or not zipfile.is_zipfile(io.BytesIO(upload.packed)):  # Release 0.1 kept it in another form.
        raise NotFound("That upload has been imported, replaced or has expired. Choose the files again.")
    sources = []
    with zipfile.ZipFile(io.BytesIO(upload.packed)) as archive:
        for index, (fields, listed) in enumerate(json.loads(archive.read(_CONTENTS))):
            files = [
                SourceFile(path, archive.read(f"{index}/{number}"), modified and datetime.fromisoformat(modified))
                for number, (path, modified) in enumerate(listed)
            ]
            sources.append(Source(files=files, **fields))
    return sources


@transaction.atomic
def finish(actor: Actor, upload_id: int, reports: list[Report]) -> None:
    """Keeps the reports in place of the files, without the texts of conflicts."""
    Upload.objects.filter(user_id=actor.user_id, pk=upload_id).delete()
    dumped = _REPORTS.dump_python(reports, mode="json", exclude={"__all__": {"lines": {"__all__": {"versions"}}}})
    UploadResult.objects.update_or_create(upload_id=upload_id, defaults={"user_id": actor.user_id, "report": dumped})


def reports_of(actor: Actor, upload_id: int) -> list[Report]:
    result = UploadResult.objects.filter(user_id=actor.user_id, pk=upload_id, created_at__gt=_cutoff()).first()
    return _REPORTS.validate_python(result.report) if result else []


def discard(actor: Actor) -> None:
    for model in (Upload, UploadResult):
        model.objects.filter(user_id=actor.user_id).delete()


def purge() -> None:
    for model in (Upload, UploadResult):
        model.objects.filter(created_at__lte=_cutoff()).delete()


def _cutoff() -> datetime:
    return timezone.now() - timedelta(minutes=limits.UPLOAD_MINUTES)
