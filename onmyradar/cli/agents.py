from typing import BinaryIO

import click

from onmyradar.agents import agents
from onmyradar.cli.base import DatabaseCommand, acting_user
from onmyradar.cli.start import user_option
from onmyradar.core import limits
from onmyradar.core.refusals import Invalid
from onmyradar.transfer.formats import decoding

_PROMPT_FILE_BYTES = 8 * limits.BODY_CHARS + 4  # The most that a valid prompt takes: CRLF in UTF-32.


@click.group()
def agent() -> None:
    """Create agents."""


@agent.command(cls=DatabaseCommand)
@click.argument("name")
@user_option
@click.option("--description", default="", help="One line on what it is for.")
@click.option("--prompt-file", type=click.File("rb"), help="A Markdown file, or - for standard input.")
def create(name: str, username: str | None, description: str, prompt_file: BinaryIO | None) -> None:
    """Create an agent."""
    prompt = _read_prompt(prompt_file) if prompt_file else ""
    created = agents.create(acting_user(username).actor, name=name, description=description, prompt=prompt)
    click.echo(f"Created {created}.")


def _read_prompt(file: BinaryIO) -> str:
    data = file.read(_PROMPT_FILE_BYTES + 1)
    if len(data) > _PROMPT_FILE_BYTES:
        raise Invalid(f"{file.name} is too long: a prompt has at most {limits.BODY_CHARS:,} characters.")
    try:
        decoded = decoding.decode(data)
    except Invalid as refusal:
        raise Invalid(f"{file.name}: {refusal}") from None
    if decoded.guessed:
        click.echo(f"Read {file.name} as {decoded.encoding}, which is a guess.", err=True)
    return decoded.text
