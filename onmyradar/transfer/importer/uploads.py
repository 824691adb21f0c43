"""Keeps an import's files from its preview until it is confirmed, and then its report."""

import zlib
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from pydantic import ConfigDict, TypeAdapter

from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound
from onmyradar.transfer.file_set import FileSet
from onmyradar.transfer.models import Upload, UploadResult
from onmyradar.transfer.report import Report

AS_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
_FILE_SETS = TypeAdapter(list[FileSet], config=AS_JSON)
_REPORTS = TypeAdapter(list[Report])


def keep(actor: Actor, found: list[FileSet]) -> int:
    """Store the files in place of the person's last upload, and return the new one's id.

    They go in the database, since the confirmation may reach another host.
    """
    actor.require_writer()
    actor.require_every_agent("upload an import")
    packed = zlib.compress(_FILE_SETS.dump_json(found), level=1)
    Upload.objects.filter(user_id=actor.user_id).delete()
    return Upload.objects.create(user_id=actor.user_id, packed=packed).pk


def get(actor: Actor, upload_id: int) -> list[FileSet]:
    upload = Upload.objects.filter(
        user_id=actor.user_id, pk=upload_id, created_at__gt=_cutoff()
    ).first()
    if upload is None:
        raise NotFound(
            "That upload has been imported, replaced or has expired. Choose the files again."
        )
    return _FILE_SETS.validate_json(zlib.decompress(upload.packed))


@transaction.atomic
def finish(actor: Actor, upload_id: int, reports: list[Report]) -> None:
    """Keep the reports in place of the files, without the texts of conflicts."""
    Upload.objects.filter(user_id=actor.user_id, pk=upload_id).delete()
    dumped = _REPORTS.dump_python(
        reports, mode="json", exclude={"__all__": {"lines": {"__all__": {"versions"}}}}
    )
    UploadResult.objects.update_or_create(
        upload_id=upload_id, defaults={"user_id": actor.user_id, "report": dumped}
    )


def reports_of(actor: Actor, upload_id: int) -> list[Report]:
    result = UploadResult.objects.filter(
        user_id=actor.user_id, pk=upload_id, created_at__gt=_cutoff()
    ).first()
    if result:
        return _REPORTS.validate_python(result.report)
    return []


def discard(actor: Actor) -> None:
    for model in (Upload, UploadResult):
        model.objects.filter(user_id=actor.user_id).delete()


def purge() -> None:
    for model in (Upload, UploadResult):
        model.objects.filter(created_at__lte=_cutoff()).delete()


def _cutoff() -> datetime:
    return timezone.now() - timedelta(minutes=limits.UPLOAD_MINUTES)
