"""Keeps a folder in step with an export.

It changes only files that an export wrote and that nobody has edited.
"""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from onmyradar.core.refusals import Invalid
from onmyradar.transfer.file_set import EXPORT_RECORD, MANIFEST, is_clutter, is_manifest
from onmyradar.transfer.formats.manifest import Manifest

_MARKS_OF_AN_EXPORT = (MANIFEST, "config/SYSTEM.md")


class _Record(BaseModel):
    subject: str
    subject_id: str
    files: dict[str, str]  # Each file has the digest with which it was exported.


@dataclass
class Refreshed:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # These are out of date, but edited or not known to be an export's.
    left: list[str] = field(default_factory=list)


def refresh(folder: Path, files: dict[str, str], *, subject: str, subject_id: str) -> Refreshed:
    record = _Record(subject=subject, subject_id=subject_id, files={})
    before = _recorded(folder, record)
    result = Refreshed()
    # Manifests go last, because what they say depends on what was left.
    for path in sorted(
        files.keys() | before.keys(), key=lambda path: (is_manifest(path), path not in before, path)
    ):
        content = files.get(path)
        if content and is_manifest(path) and result.left:
            content = _without_digests(content)
        wanted = _digest(content.encode()) if content is not None else None
        file = folder / path
        is_plain = file.resolve() == folder.resolve() / path and (
            file.is_file() or not file.exists()
        )
        if is_plain and file.exists():
            found = _digest(file.read_bytes())
        else:
            found = None
        if wanted:
            record.files[path] = wanted
        if is_plain and found == wanted:
            continue
        if not is_plain or found not in (None, before.get(path)):
            result.left.append(path)
            if path in before:  # If the edit is discarded, the file is an export's again.
                record.files[path] = before[path]
        elif content is None:
            file.unlink()
            result.removed.append(path)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode())
            result.written.append(path)
    (folder / EXPORT_RECORD).unlink(missing_ok=True)  # It may be a link.
    (folder / EXPORT_RECORD).write_bytes(f"{record.model_dump_json(indent=2)}\n".encode())
    return result


def _recorded(folder: Path, new: _Record) -> dict[str, str]:
    if folder.is_file():
        raise Invalid(f"{folder} is a file. Only a folder can be updated.")
    if not (folder / EXPORT_RECORD).exists():
        is_empty = not folder.exists() or all(is_clutter(child.name) for child in folder.iterdir())
        if not (is_empty or any((folder / mark).exists() for mark in _MARKS_OF_AN_EXPORT)):
            raise Invalid(
                f"{folder} holds other files, and no earlier export. "
                "Export into a new or empty folder."
            )
        return {}
    try:
        record = _Record.model_validate_json((folder / EXPORT_RECORD).read_bytes())
    except ValidationError:
        raise Invalid(
            f"{folder / EXPORT_RECORD} is damaged. Restore it, or export into a new folder."
        ) from None
    if new.subject != record.subject and new.subject_id != record.subject_id:
        raise Invalid(
            f"{folder} holds an export of {record.subject}, not of {new.subject}. "
            "Choose another folder."
        )
    # The record may have come with a repository, so it cannot name a file elsewhere.
    return {
        path: digest
        for path, digest in record.files.items()
        if not (Path(path).anchor or ".." in Path(path).parts)
    }


def _without_digests(manifest: str) -> str:
    """Drop the digests, so that an import does not take an edited prompt or brief unasked.

    They would say that the edit started from today's text.
    """
    return replace(Manifest.loads(manifest), digests={}).dumps()


def _digest(data: bytes) -> str:
    """Hash a file without its kind of line ends, which git may change."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
