"""Writes a zip, and lists one without unpacking anything."""

import io
import stat
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from onmyradar.core.refusals import Invalid
from onmyradar.transfer.file_set import Listed, is_clutter, is_manifest, require_within_limits

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,
    OSError,
    OverflowError,
)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def pack(files: Mapping[str, str | bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def listing(name: str, data: bytes) -> list[Listed]:
    # Opening a zip lists it whole, which for a million entries is slow. Folders and macOS's clutter
    # may triple the entries of a zip that is within the limit.
    require_within_limits(files=data.count(_ENTRY_SIGNATURE) // 4)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE as error:
        raise Invalid(f"{name} is not a zip file that can be read: {error}.") from None
    members = [_listed(archive, info) for info in archive.infolist()]
    files = [each for each in members if not (each.path.endswith("/") or is_clutter(each.path))]
    is_export = any(is_manifest(each.path) for each in files)
    require_within_limits(len(files), sum(each.size for each in files), is_export)
    return files


def _listed(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Listed:
    name = info.filename
    modified = None
    if not info.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    with suppress(ValueError):
        modified = datetime(*info.date_time, tzinfo=UTC)
    return Listed(name.replace("\\", "/"), info.file_size, partial(_read, archive, info), modified)


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if stat.S_ISLNK(info.external_attr >> 16):
        raise Invalid("It is a link, which may leave the folder.")
    if info.flag_bits & _ENCRYPTED:
        raise Invalid("It is encrypted. Zip it again without a password.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # The other methods cannot be read in bounded steps.
        raise Invalid("It is compressed in an unusual way. Zip it again with the default method.")
    try:
        with archive.open(info) as member:
            # A stated size may be a lie, so no more than that is ever unpacked.
            return member.read(info.file_size + 1)
    except _DAMAGE:
        raise Invalid("It is damaged in the zip.") from None
