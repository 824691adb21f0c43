"""Lists every periodic job. A server repeats them, and `housekeep` runs them once."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import click
from django.core.management import call_command

from onmyradar.accounts import connections, invitations
from onmyradar.agents import agents, proposals, sessions
from onmyradar.briefs import checks
from onmyradar.core import background, disk, limits, locks, text
from onmyradar.digests import digests
from onmyradar.memories import deliveries, trash
from onmyradar.repositories import repositories
from onmyradar.review import redaction
from onmyradar.search import embedding_model, index, meaning, scopes
from onmyradar.transfer.backup import backups
from onmyradar.transfer.importer import uploads

_HOUR = 3_600
_running_checks: dict[int, threading.Thread] = {}  # The key is the repository's id.
_running_digests: dict[int, threading.Thread] = {}  # The key is the destination's id.


@dataclass(frozen=True)
class Job:
    # This does all that is due. It may return a sentence for `housekeep` to print.
    work: Callable[[], str | None]
    seconds: float
    # A server repeats this instead of `work`, if it must do the job another way.
    in_server: Callable[[], None] | None = None
    in_every_worker: bool = False  # Such a job looks after what one process holds in memory.
    is_wanted: Callable[[], bool] = lambda: True


def start(*, in_worker: bool) -> None:
    """Start the jobs that each worker runs, or else those that a host runs once for all."""
    for job in JOBS:
        if job.in_every_worker == in_worker and job.is_wanted():
            background.repeat(job.in_server or job.work, seconds=job.seconds)


def run_once() -> str:
    reports = [job.work() for job in JOBS if not job.in_every_worker]
    return " ".join(filter(None, reports))


def _purge() -> str:
    invitations.purge()
    connections.purge()
    uploads.purge()
    sessions.purge()
    proposals.purge()
    deliveries.purge()
    call_command("clearsessions")
    index.catch_up()  # An upgrade or an import may have been interrupted.
    memories = trash.purge()
    erased_agents = agents.purge()
    disk.shrink()
    return (
        f"Erased {text.counted(memories, 'memory', 'memories')} and "
        f"{text.counted(erased_agents, 'agent')}."
    )


def _purge_unless_another_does() -> None:
    with locks.held("purge", wait=False) as is_ours:
        while is_ours:
            _purge()
            time.sleep(_HOUR)


def _check_repositories() -> str:
    repositories.queue_every_check()
    return f"Checked {text.counted(checks.run_due(), 'repository', 'repositories')}."


def _start_checks() -> None:
    _start_each(checks.run, repositories.due(), _running_checks, most=limits.CHECKS_AT_ONCE)


def _send_digests() -> None:
    for destination_id in digests.due_destination_ids():
        digests.send_due(destination_id)


def _start_digests() -> None:
    due = digests.due_destination_ids()
    _start_each(digests.send_due, due, _running_digests, most=limits.DESTINATIONS_AT_ONCE)


def _start_each(
    work: Callable[[int], object],
    ids: Iterable[int],
    running: dict[int, threading.Thread],
    *,
    most: int,
) -> None:
    """Start the work for each id in its own thread, so that one that hangs holds up no other."""
    for started_id, thread in list(running.items()):
        if not thread.is_alive():
            del running[started_id]
    for due_id in ids:
        if due_id not in running and len(running) < most:
            running[due_id] = background.start(partial(work, due_id))


def _embed() -> str:
    if not embedding_model.current():
        return ""
    return f"Embedded {text.counted(meaning.embed_pending(), 'document')}."


def _embed_unless_another_does() -> None:
    if meaning.has_pending() and embedding_model.current():
        with locks.held("embed", wait=False) as is_ours:
            if is_ours:
                meaning.embed_pending()


def _prepare_model() -> None:
    if embedding_model.needs_fetching():
        click.echo(
            f"Downloading {embedding_model.NAME} (23 MB), to search by meaning. "
            "Words work meanwhile.",
            err=True,
        )
        try:
            embedding_model.fetch()
        except OSError as error:
            click.echo(
                f"{error}, so search uses words only. ONMYRADAR_MODEL_DIR can name a copy.",
                err=True,
            )
    meaning.discard_other_models()


def _load_model() -> None:
    """Have the model ready in this worker, since a write uses it but never waits for it."""
    embedding_model.current()


JOBS = (
    Job(_load_model, seconds=5, in_every_worker=True, is_wanted=embedding_model.is_wanted),
    Job(deliveries.save, seconds=0.5, in_every_worker=True),
    Job(redaction.drop_outdated_cache, seconds=5, in_every_worker=True),
    Job(repositories.purge, seconds=_HOUR),
    Job(backups.sweep, seconds=_HOUR),
    Job(_purge, seconds=60, in_server=_purge_unless_another_does),
    Job(scopes.save_changed_segments, seconds=120),
    Job(_check_repositories, seconds=1, in_server=_start_checks),
    Job(_send_digests, seconds=2, in_server=_start_digests),
    Job(_prepare_model, seconds=_HOUR, is_wanted=embedding_model.is_wanted),
    Job(
        _embed, seconds=1, in_server=_embed_unless_another_does, is_wanted=embedding_model.is_wanted
    ),
)
