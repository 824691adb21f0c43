"""Manages the private folders in which a backup or a restore keeps its copy of the database.

Each has a lock beside it, held from before the folder exists until it is gone. So a folder whose
lock is free was left by a process that died. A note in the data folder says where to look for it.
"""

import logging
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)

_PREFIX = ".onmyradar-scratch-"
_NAME = re.compile(rf"{re.escape(_PREFIX)}[0-9a-f]{{16}}")


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    folder = parent.resolve() / f"{_PREFIX}{secrets.token_hex(8)}"
    with _owning(folder):
        with suppress(OSError):  # A full disk is a good time for a backup.
            _note(folder).write_bytes(bytes(folder))
        folder.mkdir(mode=0o700)
        yield folder


def sweep(*parents: Path) -> None:
    """Remove the abandoned folders that are noted, in the data folder, or in one of `parents`."""
    found: set[Path] = set()
    for parent in (settings.DATA_FOLDER, *parents):
        found.update(parent.glob(f"{_PREFIX}*"))
    for note in settings.DATA_FOLDER.glob(f"{_PREFIX}*.note"):
        with suppress(FileNotFoundError):  # Its backup has just finished.
            found.add(Path(os.fsdecode(note.read_bytes())))
    # A noted folder may be on a disk that is not attached now.
    folders = [path for path in found if _NAME.fullmatch(path.name) and path.parent.is_dir()]
    for folder in folders:
        try:
            with suppress(Timeout), _owning(folder):
                pass
        except OSError as error:
            logger.error(
                "%s may hold a copy of the database, and could not be removed: %s", folder, error
            )


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Own the folder, and remove it afterwards. Raise Timeout if a living process owns it."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, blocking=False):
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)
            _note(folder).unlink(missing_ok=True)
            with suppress(OSError):  # Windows keeps an open file, and FileLock then removes it.
                lock.unlink()


def _note(folder: Path) -> Path:
    return settings.DATA_FOLDER / f"{folder.name}.note"
