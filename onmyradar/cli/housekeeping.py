"""The periodic work. Every step is safe to run twice, or on several hosts at once."""

import threading
from functools import partial

import click
from django.core.management import call_command

from onmyradar.accounts import invitations
from onmyradar.agents import services as agents
from onmyradar.briefs import checks
from onmyradar.core import background, text
from onmyradar.memories import trash
from onmyradar.repositories import services as repositories
from onmyradar.search import engines, meaning, model
from onmyradar.transfer import uploads

_CHECKS_AT_ONCE = 8


def purge() -> str:
    invitations.purge()
    repositories.purge()
    uploads.purge()
    call_command("clearsessions")
    memories, erased_agents = trash.purge(), agents.purge()
    if memories or erased_agents:
        engines.drop_removed_terms()
    return f"Erased {text.counted(memories, 'memory', 'memories')} and {text.counted(erased_agents, 'agent')}."


def run_once() -> str:
    report = f"{purge()} Checked {text.counted(checks.run_due(), 'repository', 'repositories')}."
    _prepare_model()
    return f"{report} Embedded {text.counted(meaning.embed_pending(), 'document')}." if model.current() else report


def start() -> None:
    running: dict[int, threading.Thread] = {}

    def start_due_checks() -> None:
        # A thread each, so that a repository that hangs holds up no other.
        for repository_id in [key for key, thread in running.items() if not thread.is_alive()]:
            del running[repository_id]
        for repository_id in repositories.due():
            if repository_id not in running and len(running) < _CHECKS_AT_ONCE:
                running[repository_id] = background.start(partial(checks.run, repository_id))

    background.repeat(purge, seconds=3_600)
    background.repeat(start_due_checks, seconds=1)
    if model.is_wanted():
        background.repeat(_prepare_model, seconds=3_600)
        background.repeat(meaning.embed_pending, seconds=1)


def _prepare_model() -> None:
    if model.needs_fetching():
        click.echo(f"Downloading {model.NAME} (23 MB), to search by meaning. Words work meanwhile.", err=True)
        try:
            model.fetch()
        except OSError as error:
            click.echo(f"{error}, so search uses words only. ONMYRADAR_MODEL_DIR can name a copy.", err=True)
    meaning.discard_other_models()
