"""Inspects and edits Claude Code's own memory files in place."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from filelock import FileLock

from onmyradar import installation
from onmyradar.accounts import users
from onmyradar.core import limits, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, Invalid, NameTaken, NotFound, Refusal, quoted
from onmyradar.transfer.file_set import is_clutter
from onmyradar.transfer.formats import decoding, index_file
from onmyradar.transfer.local import claude_folders
from onmyradar.transfer.local.claude_folders import Folder, LeftOut

_FILE_NAME = re.compile(r'[^./\\<>:"|?*][^/\\<>:"|?*]*')
_INDEX_TEMPLATE = f"""\
# Memory index

<!-- One line for each file. Keep lines under {index_file.LINE_CHARS} characters. -->
- [Example](example.md) - what it says, and when it matters
"""
_ENTRY_TEMPLATE = "---\nname: \ndescription: \ntype: user\n---\n\n"


class File(NamedTuple):
    name: str  # It is relative to the folder.
    path: Path
    size: int
    created: datetime
    modified: datetime

    @property
    def is_index(self) -> bool:
        return self.name.lower() == index_file.INDEX_NAME.lower()


class Opened(NamedTuple):
    text: str
    version: str


@dataclass(frozen=True)
class Findings:
    unlisted: list[str]
    dead_pointers: list[str]
    cut: str


class ChangedOnDisk(Refusal):
    def __init__(self, now: Opened) -> None:
        super().__init__("The file changed on disk while you were editing.")
        self.now = now


def is_on(actor: Actor) -> bool:
    return installation.is_loopback_only() and not settings.PUBLIC_URL and users.is_admin(actor)


def folders(actor: Actor) -> list[Folder]:
    if not is_on(actor):
        raise NotFound("There is no such page.")
    return claude_folders.discover()


def left_out(actor: Actor) -> list[LeftOut]:
    """Return the places outside themselves that projects lead to, which are not listed."""
    if not is_on(actor):
        raise NotFound("There is no such page.")
    return claude_folders.survey()[1]


def with_files(actor: Actor) -> list[tuple[Folder, list[File]]]:
    return [(folder, files(folder)) for folder in folders(actor)]


def get(actor: Actor, key: str) -> Folder:
    """Pick a folder from those that are found, so that no input can name another path."""
    folder = next((folder for folder in folders(actor) if folder.key == key), None)
    if folder is None:
        raise NotFound("That folder is no longer there.")
    return folder


def files(folder: Folder) -> list[File]:
    found = []
    root = folder.path.resolve()
    for parent, _, names in os.walk(root):
        for path in (Path(parent, name) for name in names if name.lower().endswith(".md")):
            name = path.relative_to(root).as_posix()
            if (
                path.is_file()
                and path.resolve().is_relative_to(root)
                and not is_clutter(name)
                and name.isprintable()
            ):
                status = path.stat()
                created = getattr(status, "st_birthtime", status.st_mtime)
                times = (
                    datetime.fromtimestamp(moment, UTC) for moment in (created, status.st_mtime)
                )
                found.append(File(name, path.resolve(), status.st_size, *times))
    return sorted(found, key=lambda file: (not file.is_index, file.name.lower()))


def file_named(folder: Folder, name: str) -> File:
    file = next((file for file in files(folder) if file.name == name), None)
    if file is None:
        raise NotFound(f"There is no file {quoted(name)} in this folder.")
    return file


def read(file: File) -> Opened:
    data = _bytes_of(file)
    return Opened(decoding.decode(data).text, _version(data))


def guessed_encoding(file: File) -> str:
    """Return the encoding in which the file is read, if that is only a guess."""
    try:
        decoded = decoding.decode(_bytes_of(file))
    except Invalid:  # Opening or saving the file says why.
        return ""
    return decoded.encoding if decoded.guessed else ""


def save(file: File, *, content: str, version: str) -> None:
    """Change only the bytes of what was edited. `version` is the one that was opened."""
    content = _clean(content)
    with FileLock(settings.DATA_FOLDER / "folders.lock"):
        data = _bytes_of(file)
        now = Opened(decoding.decode(data).text, _version(data))
        if now.version != version:
            raise ChangedOnDisk(now)
        if content != now.text:
            _replace(file.path, decoding.encode_like(data, content))


def suggestion(folder: Folder) -> tuple[str, str]:
    """Return the name and text that a new file starts with."""
    names = {file.name.lower() for file in files(folder)}
    if not names:
        return index_file.INDEX_NAME, _INDEX_TEMPLATE
    options = chain(["new-memory.md"], (f"new-memory-{number}.md" for number in count(2)))
    return next(option for option in options if option not in names), _ENTRY_TEMPLATE


def create(folder: Folder, *, name: str, content: str) -> str:
    name = text.clean_line(name, "name", limits.FILE_NAME_CHARS)
    if not (_FILE_NAME.fullmatch(name) and name.isprintable()):
        raise Invalid(
            'A file name cannot start with a dot or hold any of / \\ < > : " | ? *', field="name"
        )
    name += "" if name.lower().endswith(".md") else ".md"
    data = _clean(content).encode()
    with FileLock(settings.DATA_FOLDER / "folders.lock"):
        if name.lower() in {path.name.lower() for path in folder.path.iterdir()}:
            raise NameTaken(f"There is already a file named {name}. Choose another name.")
        _replace(folder.path / name, data)
    return name


def delete(folder: Folder, file: File, *, version: str | None = None) -> None:
    """Delete a file, unless it has changed since the `version` that was opened."""
    if file.is_index:
        raise Forbidden(f"{file.name} is the index that Claude Code loads, and cannot be deleted.")
    with FileLock(settings.DATA_FOLDER / "folders.lock"):
        if version is not None and (now := read(file)).version != version:
            raise ChangedOnDisk(now)
        try:
            (folder.path / file.name).unlink()  # A link goes, not what it points at.
        except OSError as error:
            raise Invalid(f"{file.name} cannot be deleted: {error.strerror}.") from None


def findings(folder: Folder) -> Findings:
    listed = files(folder)
    try:
        content = read(listed[0]).text if listed and listed[0].is_index else ""
    except Invalid:  # Opening the file says why.
        content = ""
    present = {file.name.lower() for file in listed}
    pointers = index_file.read(
        content, exists=lambda path: os.path.normpath(path).lower() in present
    ).pointers
    pointed = {os.path.normpath(path).lower() for path in index_file.mentioned(content, pointers)}
    return Findings(
        unlisted=[
            file.name for file in listed if not file.is_index and file.name.lower() not in pointed
        ],
        dead_pointers=[
            pointer.path
            for pointer in pointers
            if os.path.normpath(pointer.path).lower() not in present
        ],
        cut=index_file.cut_warning(content),
    )


def reveal(folder: Folder) -> None:
    opener = shutil.which({"darwin": "open", "win32": "explorer"}.get(sys.platform, "xdg-open"))
    if opener is None:
        raise Invalid("This machine has no file manager to open. Copy the path instead.")
    quiet = subprocess.DEVNULL
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    # With no display, xdg-open would start a text browser that nobody sees, and call that success.
    environment = dict(os.environ)
    if sys.platform == "linux" and not has_display:
        environment.setdefault("BROWSER", "false")
    process = subprocess.Popen(
        [opener, folder.path],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        env=environment,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):  # Some openers run for as long as the window is open.
        # Explorer exits with 1 on success.
        if process.wait(limits.OPENER_SECONDS) != 0 and sys.platform != "win32":
            raise Invalid(
                "No file manager opened. This machine may have no desktop. Copy the path instead."
            )


def _clean(content: str) -> str:
    text.require_storable(content, "body")
    return text.unix_lines(content)


def _bytes_of(file: File) -> bytes:
    if file.size > limits.EDITED_FILE_BYTES:
        raise Invalid(
            f"{file.name} is over {limits.EDITED_FILE_BYTES // 2**20} MB. Open it in an editor."
        )
    try:
        return file.path.read_bytes()
    except OSError as error:
        raise Invalid(f"{file.name} cannot be read: {error.strerror}.") from None


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _replace(path: Path, data: bytes) -> None:
    """Write a file so that Claude Code sees the old one or the new, never half of either."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            draft = Path(scratch, "draft")
            with draft.open("wb") as opened:
                opened.write(data)
                opened.flush()
                os.fsync(opened.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise Invalid(f"{path.name} cannot be saved: {error.strerror}.") from None
