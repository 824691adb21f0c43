"""The commands that run the server and its periodic work."""

import socket

import click
from django.conf import settings
from django.db import connection
from django.urls import reverse

from onmyradar import installation, jobs
from onmyradar.accounts import invitations
from onmyradar.cli.database import DatabaseCommand, prepare_database
from onmyradar.core.refusals import Invalid
from onmyradar.search import embedding_model

_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--workers", default=1, show_default=True, type=click.IntRange(min=1))
def serve(host: str, port: int, workers: int) -> None:
    """Run the app and the MCP server."""
    prepare_database()
    _require_free_port(host, port)
    installation.note_binding(host)
    local_host = installation.url_host(_EVERY_INTERFACE.get(host, host))
    address = settings.PUBLIC_URL or f"http://{local_host}:{port}"
    installation.note_address(address)
    click.echo(f"On My Radar is starting at {address}, with its data in {settings.DATA_FOLDER}")
    if not settings.PUBLIC_URL and not installation.is_loopback_only():
        click.echo(
            "Only localhost addresses will be answered until you set ONMYRADAR_URL.", err=True
        )
    if missing := embedding_model.why_not_installed():
        click.echo(f"Search uses words alone, because {missing}.")
    if secret := invitations.issue_first_run():
        link = address + reverse("join", args=[secret])
        click.echo(f"\nCreate the first administrator with this one-time link:\n\n  {link}\n")
    connection.close()
    jobs.start(in_worker=False)
    import uvicorn  # At the top of the file, it would slow every other command's start.

    # The access log is off, because an invitation's secret is in its address.
    uvicorn.run(
        "onmyradar.worker:application",
        host=host,
        port=port,
        workers=workers,
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
        timeout_worker_healthcheck=30,
    )


@click.command(cls=DatabaseCommand)
def housekeep() -> None:
    """Do the periodic work once. A running server does it by itself."""
    click.echo(jobs.run_once())


def _require_free_port(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise Invalid(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
