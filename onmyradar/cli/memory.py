"""The commands that list, search, read and add to memories and layers."""

import click

from onmyradar.cli.backends import backend_for
from onmyradar.cli.listing import Row, json_option, print_listing
from onmyradar.cli.startup import print_safely, user_option
from onmyradar.core import text


@click.group()
def memory() -> None:
    """List, search, read and add to memories and layers.

    A TARGET is an agent (NAME or OWNER/NAME) or a squad (NAME or COMPANY/NAME). Where it could be
    either, put agent: or squad: before it.
    """


@memory.command("list")
@json_option
@user_option
def list_(as_json: bool, username: str | None) -> None:
    """List every memory and layer that you may read."""
    found = backend_for(username).perform("memory/list")["documents"]
    print_listing(found, _document_line, as_json=as_json, empty="Nothing is stored yet.")


@memory.command()
@click.argument("words", nargs=-1, required=True)
@json_option
@user_option
def query(words: tuple[str, ...], as_json: bool, username: str | None) -> None:
    """Search every memory, brief and layer that you may read."""
    found = backend_for(username).perform("memory/query", words=" ".join(words))["documents"]
    print_listing(
        found,
        lambda hit: f"{_document_line(hit)}\n    {hit['excerpt']}",
        as_json=as_json,
        empty="Nothing matches.",
    )


@memory.command()
@click.argument("target")
@user_option
def read(target: str, username: str | None) -> None:
    """Print an agent's memories and state, or a squad's layers and the states that you may read."""
    found = backend_for(username).perform("memory/read", target=target)
    sections = [
        f"## {_document_line(document)}\n\n{document['body'].strip()}"
        for document in found["documents"]
    ]
    print_safely("\n\n".join(sections) or f"{found['target']} holds nothing yet.")


@memory.command(context_settings={"ignore_unknown_options": True})
@click.argument("target")
@click.argument("paragraph", metavar="TEXT")
@click.option(
    "--keep-credential",
    is_flag=True,
    help="Save it even if it holds a credential. Not with a token.",
)
@user_option
def write(target: str, paragraph: str, keep_credential: bool, username: str | None) -> None:
    """Append a dated paragraph to the learnings of an agent or a squad."""
    done = backend_for(username).perform(
        "memory/write", target=target, paragraph=paragraph, keep_credential=keep_credential
    )
    click.echo(f"Appended to the learnings of {done['target']} (r{done['revision']}).")
    if done["proposed"]:
        click.echo("It waits for review.")


def _document_line(document: Row) -> str:
    if "bytes" in document:
        about = text.counted(document["bytes"], "byte")
    else:
        about = document["description"]
    kind = document.get("type", document["kind"])
    line = f"{document['holder']}  [{kind}] {document['name']} (r{document['revision']}) — {about}"
    if document.get("proposed"):
        line += " · proposed"
    if document.get("missing_file"):
        line += " · missing file"
    if document.get("code_changed"):
        line += " · code changed"
    if document.get("from_branch"):
        line += f" · from branch {document['from_branch']}"
    if document.get("suspect"):
        line += f" · suspect: {document['suspect']}. Do not act on it."
    return line
