import click

from onmyradar.cli import agent, agent_side, memory, repository, serve, setting_up, signing_in
from onmyradar.cli.data import backups, files
from onmyradar.cli.setup import doctor, init


@click.group(
    commands=[
        init.init,
        doctor.doctor,
        serve.serve,
        serve.housekeep,
        signing_in.login,
        signing_in.logout,
        setting_up.user,
        setting_up.token,
        agent.agent,
        setting_up.demo,
        repository.repository,
        files.import_,
        files.export,
        backups.backup,
        backups.restore,
        *agent_side.COMMANDS,
        memory.memory,
    ]
)
@click.version_option(package_name="onmyradar")
def onmyradar() -> None:
    """A self-hosted home for what coding agents remember."""
