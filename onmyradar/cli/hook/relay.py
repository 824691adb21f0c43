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

from onmyradar.cli.hook.options import seconds_for_a_load

_POLL_SECONDS = 0.01
_MARGIN_SECONDS = 5  # Beyond the time for which the first hook waits for the server.


def part_of(event: str, number: int, count: int, ask: Callable[[int], list[str]]) -> str:
    """Return part `number` of the answer to `event`. `ask` takes how many parts it may return."""
    patience = seconds_for_a_load() + _MARGIN_SECONDS
    everyones = platformdirs.user_cache_path("onmyradar") / "hooks"
    folder = everyones / hashlib.sha256(event.encode()).hexdigest()
    try:
        everyones.mkdir(mode=0o700, parents=True, exist_ok=True)
        _remove_abandoned(everyones, patience)
        if _is_first(folder):
            _leave(folder, ask(count), count)
        return _take(folder, number, patience)
    except OSError:
        # Without the files, as on a full disk, the first part says what it can alone.
        return "".join(ask(1)) if number == 1 else ""


def _is_first(folder: Path) -> bool:
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True


def _leave(folder: Path, parts: list[str], count: int) -> None:
    draft = folder / "draft"
    try:
        draft.mkdir()
        for number, part in enumerate(parts + [""] * (count - len(parts)), start=1):
            (draft / str(number)).write_bytes(part.encode())
        draft.rename(folder / "ready")
    except OSError:
        _remove(folder)  # This tells the others to stop waiting.
        raise


def _take(folder: Path, number: int, patience: float) -> str:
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


def _remove_abandoned(everyones: Path, patience: float) -> None:
    """A hook that was killed leaves its part behind."""
    for folder in everyones.iterdir():
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - patience:
                _remove(folder)


def _remove(folder: Path) -> None:
    import shutil  # Slow to import, and seldom needed.

    shutil.rmtree(folder, ignore_errors=True)
