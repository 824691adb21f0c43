"""Finds the memories that a turn's own edits have outdated, for the question at its end.

A small file in the cache folder marks the start of the turn. Its own time says which files were
edited since, and it holds the length of git's log of HEAD, which says which commits were made.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from onmyradar.cli import credential
from onmyradar.cli.deadlines import seconds_to_wait, within
from onmyradar.core import limits
from onmyradar.core.checkouts import Checkout

_KEPT_SECONDS = 7 * 24 * 60 * 60
_ENDED = " ended"
_OWN_DEEDS = (b"commit:", b"commit (amend):", b"revert:")


def note_start_of_turn(conversation: str, checkout: Checkout) -> None:
    """Mark the start, unless a turn is under way, or was cut short before it was looked at."""
    with suppress(OSError):
        file = _file_of(conversation)
        if not file.exists() or file.read_text().endswith(_ENDED):
            _write_mark(file, checkout)


def note_end_of_turn(conversation: str, checkout: Checkout) -> None:
    """Mark the end, which is also the next start in a client that tells of no prompts."""
    with suppress(OSError):
        file = _file_of(conversation)
        _write_mark(file, checkout, _ENDED)
        for other in file.parent.iterdir():
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink(missing_ok=True)


def outdated(
    conversation: str, checkout: Checkout, agent: str, username: str | None
) -> dict[str, str] | None:
    """Return the causes by the name of each memory, or None if they were not found in time."""

    def compare() -> dict[str, str]:
        return _compare(conversation, checkout, agent, username)

    try:
        if credential.current(username):
            return within(seconds_to_wait(), compare)
        return compare()  # As for every event, this machine's own data is waited for.
    except Exception:
        return None


def with_causes(question: str, causes: dict[str, str]) -> str:
    """Add its causes to each line that names a memory. They quote code, so no server sees them."""
    lines = []
    for line in question.split("\n"):
        found = causes.get(line.removeprefix("- "))
        lines.append(f"{line}: {found}" if found else line)
    return "\n".join(lines)


def _compare(
    conversation: str, checkout: Checkout, agent: str, username: str | None
) -> dict[str, str]:
    # These are slow to import, and most events need none of them.
    from onmyradar.cli.check.working_tree import WorkingTree

    began, base = 0.0, "HEAD"
    with suppress(OSError, ValueError):
        mark = _file_of(conversation)
        began = mark.stat().st_mtime
        base = _before_own_commits(checkout, int(mark.read_text().removesuffix(_ENDED)))
    tree = WorkingTree(checkout.root)
    changed = tree.changed_since(base)
    files = [file for file in changed if _last_touched(checkout.root / file.path) >= began]
    if not any(file.before for file in files):
        return {}

    from onmyradar.cli.backends import backend_for
    from onmyradar.cli.check.comparison import Comparison
    from onmyradar.core import text

    documents = backend_for(username).perform("agent/citations", name=agent)["documents"]
    memories = [document for document in documents if document["kind"] == "memory"]
    found = {}
    for memory, causes in Comparison(tree, files, memories).outdated():
        said = text.one_line("; ".join(cause.text for cause in causes))
        found[memory["name"]] = text.shorten(said, limits.DESCRIPTION_CHARS)
    return found


def _before_own_commits(checkout: Checkout, log_length: int) -> str:
    """Return the commit that came before those which the turn has made.

    A pull, a rebase or a switch to other code brings other people's changes, so the search back
    ends there.
    """
    base = "HEAD"
    for entry in reversed(_log_of(checkout).read_bytes()[log_length:].splitlines()):
        before, after, _ = entry.split(b" ", 2)
        if before != after and not entry.partition(b"\t")[2].startswith(_OWN_DEEDS):
            break
        if re.fullmatch(rb"[0-9a-f]{40,64}", before):
            base = before.decode()
    return base


def _write_mark(file: Path, checkout: Checkout, ending: str = "") -> None:
    log = _log_of(checkout)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.write_text(f"{log.stat().st_size if log.exists() else 0}{ending}")


def _log_of(checkout: Checkout) -> Path:
    return checkout.git_folder / "logs" / "HEAD"


def _last_touched(file: Path) -> float:
    """Return when a file was last changed or moved. For one that is gone, its folder tells."""
    for path in (file, *file.parents):
        with suppress(OSError):
            facts = path.lstat()
            return max(facts.st_mtime, facts.st_ctime)
    return 0


def _file_of(conversation: str) -> Path:
    name = "turn-" + re.sub(r"(?a)\W", "-", conversation)[-100:]
    return platformdirs.user_cache_path("onmyradar") / "turns" / name
