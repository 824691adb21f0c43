"""The periodic work. Of several servers, one does each job; `housekeep` may run beside them."""

import threading
import time
from functools import partial

import click
from django.core.management import call_command

from onmyradar.accounts import connections, invitations
from onmyradar.agents import agents
from onmyradar.briefs import checks
from onmyradar.core import background, locks, text
from onmyradar.memories import trash
from onmyradar.repositories import repositories
from onmyradar.search import embedding_model, engines, index, meaning
from onmyradar.transfer.backup import backups
from onmyradar.transfer.importer import uploads

_CHECKS_AT_ONCE = 8
_HOUR = 3_600


def purge() -> str:
    invitations.purge()
    connections.purge()
    uploads.purge()
    call_command("clearsessions")
    index.catch_up()  # An upgrade may have been interrupted.
    memories, erased_agents = trash.purge(), agents.purge()
    if memories or erased_agents:
        engines.drop_removed_terms()
    return f"Erased {text.counted(memories, 'memory', 'memories')} and {text.counted(erased_agents, 'agent')}."


def run_once() -> str:
    repositories.purge()
    backups.sweep()
    report = f"{purge()} Checked {text.counted(checks.run_due(), 'repository', 'repositories')}."
    _prepare_model()
    return (
        f"{report} Embedded {text.counted(meaning.embed_pending(), 'document')}."
        if embedding_model.current()
        else report
    )


def start() -> None:
    running: dict[int, threading.Thread] = {}

    def start_due_checks() -> None:
        # A thread each, so that a repository that hangs holds up no other.
        for repository_id in [key for key, thread in running.items() if not thread.is_alive()]:
            del running[repository_id]
        for repository_id in repositories.due():
            if repository_id not in running and len(running) < _CHECKS_AT_ONCE:
                running[repository_id] = background.start(partial(checks.run, repository_id))

    background.repeat(_purge_unless_another_does, seconds=60)
    background.repeat(repositories.purge, seconds=_HOUR)  # Each host has its own mirrors.
    background.repeat(backups.sweep, seconds=_HOUR)
    background.repeat(start_due_checks, seconds=1)
    if embedding_model.is_wanted():
        background.repeat(_prepare_model, seconds=_HOUR)
        background.repeat(_embed_unless_another_does, seconds=1)


def _purge_unless_another_does() -> None:
    with locks.held("purge", wait=False) as is_ours:
        while is_ours:
            purge()
            time.sleep(_HOUR)


def _embed_unless_another_does() -> None:
    if meaning.has_pending() and embedding_model.current():
        with locks.held("embed", wait=False) as is_ours:
            if is_ours:
                meaning.embed_pending()


def _prepare_model() -> None:
    if embedding_model.needs_fetching():
        click.echo(f"Downloading {embedding_model.NAME} (23 MB), to search by meaning. Words work meanwhile.", err=True)
        try:
            embedding_model.fetch()
        except OSError as error:
            click.echo(f"{error}, so search uses words only. ONMYRADAR_MODEL_DIR can name a copy.", err=True)
    meaning.discard_other_models()
