"""The commands that a coding client or a CI job runs.

With a token or a sign-in they never set up Django, so they start quickly and make no data folder.
"""

import sys
from pathlib import Path

import click

from onmyradar import clients
from onmyradar.cli import credential, workspace
from onmyradar.cli.backends import backend_for
from onmyradar.cli.check import report
from onmyradar.cli.check.comparison import Comparison
from onmyradar.cli.check.working_tree import WorkingTree
from onmyradar.cli.hook import runner
from onmyradar.cli.hook.options import Options, read_part
from onmyradar.cli.listing import json_option, print_listing
from onmyradar.cli.startup import print_safely, user_option
from onmyradar.cli.workspace import Workspace
from onmyradar.core import checkouts, limits
from onmyradar.core.refusals import Invalid

_USUAL_ORIGIN = "http://127.0.0.1:8000"


@click.command()
@click.argument("agent", required=False)
@click.option("--budget", type=int, help="Characters to spend on memory and layers.")
@user_option
def load(agent: str | None, budget: int | None, username: str | None) -> None:
    """Open a load session and print the load.

    AGENT defaults to that of .onmyradar.toml, or your only one.
    """
    found = workspace.nearest(Path.cwd())
    arguments = found.load_arguments(agent, budget)
    if not agent:
        arguments["agent"] = _workspace_agent(found, username) or _only_agent(username)
    print_safely(backend_for(username).call_tool("load_agent", arguments))


@click.command()
@click.argument("agent", default="")
@click.option(
    "--client", type=click.Choice(list(clients.BY_NAME)), help="By default, told from the event."
)
@click.option(
    "--part",
    default="1/1",
    metavar="N/COUNT",
    help="Print one part of a load that COUNT hooks share.",
)
@click.option(
    "--keeps",
    type=click.IntRange(limits.HOOK_CHARS, limits.WHOLE_LOAD_SIZE),
    help="How much of a hook's output the client has been set up to keep.",
)
@user_option
def hook(
    agent: str, client: str | None, part: str, keeps: int | None, username: str | None
) -> None:
    """Answer a client's event on standard input.

    With none, as load, within 10,000 characters. It never fails.
    """
    numbers = read_part(part)
    if numbers is None:
        raise click.BadParameter("Write it like 2/8.", param_hint="--part")
    runner.run(Options(agent, username, client, *numbers, keeps or 0))


@click.command()
@user_option
def mcp(username: str | None) -> None:
    """Serve the tools over standard input and output, for a client that starts its own servers."""
    backend_for(username).serve_tools()


@click.command()
@click.argument("base", default="")
@click.option("--agent", metavar="NAME", help="Default: that of .onmyradar.toml, or your only one.")
@click.option("--strict", is_flag=True, help="Exit with 1 if the change outdates anything.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "github"]),
    default="text",
    help="With github, print annotations for GitHub Actions.",
)
@json_option
@user_option
def check(
    base: str, agent: str | None, strict: bool, form: str, as_json: bool, username: str | None
) -> None:
    """List the memories and briefs that your change outdates.

    It compares the working tree with where this branch left BASE, by default the default branch.
    No code is sent anywhere.
    """
    checkout = checkouts.around(Path.cwd())
    if checkout is None:
        raise Invalid("This folder is not in a git repository.")
    tree = WorkingTree(checkout.root)
    files = tree.changed_since(tree.base_for(base))
    agent = agent or _workspace_agent(workspace.nearest(Path.cwd()), username)
    cited = backend_for(username).perform("agent/citations", name=agent or _only_agent(username))
    signed_in = credential.current(username)
    origin = cited["origin"] or (signed_in.url if signed_in else _USUAL_ORIGIN)
    findings = [
        {
            "kind": document["kind"],
            "name": document["name"],
            "url": f"{origin}{cited['lists'][document['kind']]}{document['name']}/",
            "causes": [cause._asdict() for cause in causes],
        }
        for document, causes in Comparison(tree, files, cited["documents"]).outdated()
    ]
    line = report.as_annotations if form == "github" else report.as_text
    print_listing(findings, line, as_json=as_json, empty="The change outdates no memory or brief.")
    if strict and findings:
        sys.exit(1)


COMMANDS = (load, hook, mcp, check)


def _workspace_agent(found: Workspace, username: str | None) -> str:
    """Return the agent that the workspace file names, or "". Refuse one that is not allowed."""
    name = found.for_load.get("agent", "")
    if not name:
        return ""
    if address := found.allowed_agent(name):
        return address
    agent = backend_for(username).perform("agent/find", name=name, remote=found.remote())
    if agent["why_not_followed"]:
        raise Invalid(agent["why_not_followed"])
    return name


def _only_agent(username: str | None) -> str:
    addresses = [
        agent["address"] for agent in backend_for(username).perform("agent/list")["agents"]
    ]
    if not addresses:
        raise Invalid("You have no agent yet.")
    if len(addresses) > 1:
        raise Invalid(f"Say which agent, here or in {workspace.FILE_NAME}: {', '.join(addresses)}.")
    return addresses[0]
