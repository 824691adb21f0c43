"""Writes a zip, and reads one into a `Source` without unpacking anything that is past a limit."""

import io
import stat
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.transfer.source import Source, SourceFile, is_clutter, is_manifest, require_within_limits

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError, OverflowError)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def pack(files: Mapping[str, str | bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def add_zip(source: Source, name: str, data: bytes) -> None:
    # Opening a zip lists it whole, which for a million entries is slow. Folders and macOS's clutter
    # may triple the entries of a zip that is within the limit.
    if data.count(_ENTRY_SIGNATURE) > 4 * limits.IMPORT_FILES:
        require_within_limits(files=limits.IMPORT_FILES + 1)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE as error:
        raise Invalid(f"{name} is not a zip file that can be read: {error}.") from None
    members = [(path, info) for info in archive.infolist() if not (path := _path(info)).endswith("/")]
    members = [(path, info) for path, info in members if not is_clutter(path)]
    source.is_export |= any(is_manifest(path) for path, _ in members)
    size = sum(info.file_size for _, info in members)
    require_within_limits(files=len(members), size=size, is_export=source.is_export)
    for path, info in source.without_wrapper(members):
        if problem := _problem(info):
            source.skipped.append((path, problem))
        elif source.admits(path, info.file_size):
            try:
                with archive.open(info) as member:
                    # A stated size may be a lie, so no more than that is ever unpacked.
                    source.add(SourceFile(path, member.read(info.file_size + 1), _modified(info)))
            except _DAMAGE:
                source.skipped.append((path, "It is damaged in the zip."))


def _path(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _problem(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return "It is a link, which may leave the folder."
    if info.flag_bits & _ENCRYPTED:
        return "It is encrypted. Zip it again without a password."
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others cannot be read in bounded steps.
        return "It is compressed in an unusual way. Zip it again with the default method."
    return ""


def _modified(info: zipfile.ZipInfo) -> datetime | None:
    with suppress(ValueError):
        return datetime(*info.date_time, tzinfo=UTC)
    return None
