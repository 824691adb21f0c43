"""Lists every command of `onmyradar`."""

import click

from onmyradar.cli import accounts, agent, client_commands, memory, repository, serve, sign_in
from onmyradar.cli.data import backups, files
from onmyradar.cli.setup import doctor, init


@click.group(
    commands=[
        init.init,
        doctor.doctor,
        serve.serve,
        serve.housekeep,
        sign_in.login,
        sign_in.logout,
        accounts.user,
        accounts.token,
        agent.agent,
        accounts.demo,
        repository.repository,
        files.import_,
        files.export,
        backups.backup,
        backups.restore,
        *client_commands.COMMANDS,
        memory.memory,
    ]
)
@click.version_option(package_name="onmyradar")
def onmyradar() -> None:
    """A self-hosted home for what coding agents remember."""
