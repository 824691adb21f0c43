import click

from onmyradar.cli import accounts, agent_side, agents, backups, demo, files, memory, serve


@click.group(
    commands=[
        serve.serve,
        serve.housekeep,
        accounts.user,
        accounts.token,
        agents.agent,
        files.import_,
        files.export,
        demo.demo,
        backups.backup,
        backups.restore,
        *agent_side.COMMANDS,
        memory.memory,
    ]
)
@click.version_option(package_name="onmyradar")
def onmyradar() -> None:
    """A self-hosted home for what coding agents remember."""
