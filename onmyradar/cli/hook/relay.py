"""Shares one answer between the hooks that a client starts together, each of which prints a part.

The first to arrive asks the server and leaves a file for each. So the parts are of one load, even
while an agent writes. Each hook removes its file, and the last removes the folder.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

from onmyradar.cli.deadlines import seconds_for_a_load

_POLL_SECONDS = 0.01
_MARGIN_SECONDS = 5  # The other hooks wait this much longer than the first does.


def part_of(event: str, number: int, count: int, ask: Callable[[int], list[str]]) -> str:
    """Return part `number` of the answer to `event`. `ask` takes how many parts it may return."""
    patience = seconds_for_a_load() + _MARGIN_SECONDS
    relay_folder = platformdirs.user_cache_path("onmyradar") / "hooks"
    folder = relay_folder / hashlib.sha256(event.encode()).hexdigest()
    try:
        relay_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _remove_abandoned(relay_folder, patience)
        if _claim(folder):
            _write_parts(folder, ask(count), count)
        return _take_part(folder, number, patience)
    except OSError:
        # Without the files, as on a full disk, the first part says what it can alone.
        if number == 1:
            return "".join(ask(1))
        return ""


def _claim(folder: Path) -> bool:
    """Create the folder. Return False if another hook got there first."""
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True


def _write_parts(folder: Path, parts: list[str], count: int) -> None:
    draft = folder / "draft"
    try:
        draft.mkdir()
        for number, part in enumerate(parts + [""] * (count - len(parts)), start=1):
            (draft / str(number)).write_bytes(part.encode())
        draft.rename(folder / "ready")
    except OSError:
        _remove(folder)  # This tells the others to stop waiting.
        raise


def _take_part(folder: Path, number: int, patience: float) -> str:
    ready = folder / "ready"
    deadline = time.monotonic() + patience
    while folder.exists() and not ready.exists() and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    file = ready / str(number)
    part = file.read_bytes().decode()
    file.unlink()
    with suppress(OSError):  # It fails while another hook's file is still there.
        ready.rmdir()
        folder.rmdir()
    return part


def _remove_abandoned(relay_folder: Path, patience: float) -> None:
    """Remove the parts that killed hooks left behind."""
    for folder in relay_folder.iterdir():
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - patience:
                _remove(folder)


def _remove(folder: Path) -> None:
    import shutil  # It is slow to import, and seldom needed.

    shutil.rmtree(folder, ignore_errors=True)
