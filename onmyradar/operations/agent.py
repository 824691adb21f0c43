from contextlib import suppress
from typing import Any

from onmyradar.agents import access, agents, remotes
from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden, NotFound, Refusal


def list_(actor: Actor, *, remote: str = "") -> dict[str, Any]:
    """List the actor's agents. With a remote, list only those that belong to it."""
    if remote:
        found = remotes.agents_of(actor, text.one_line(remote))
    else:
        found = access.listed(actor)
    return {"agents": [{"address": str(each), "description": each.description} for each in found]}


def create(actor: Actor, *, name: str, description: str = "", prompt: str = "") -> dict[str, Any]:
    """Create an agent for the actor, and return its address."""
    return {"address": str(agents.create(actor, name=name, description=description, prompt=prompt))}


def find(actor: Actor, *, name: str, remote: str = "") -> dict[str, Any]:
    """Say what a project with this remote needs to know of an agent. A rename is followed."""
    try:
        agent = agents.get(actor, name)
        was_renamed = False
    except agents.Renamed as renamed:
        agent = renamed.agent
        was_renamed = True
    rights = access.require(actor, agent)
    return {
        "address": str(agent),
        "was_renamed": was_renamed,
        "is_own": agent.owner_id == actor.user_id,
        "has_remote": bool(remotes.of_agent(agent)),
        "belongs_elsewhere": remotes.belongs_elsewhere(agent, remote),
        "why_not_followed": remotes.why_not_followed(rights, remote),
        "why_no_save": _why_no_save(rights),
    }


def add_remote(actor: Actor, *, name: str, remote: str, instead_of: str = "") -> dict[str, Any]:
    """Tie an agent to a repository, and untie `instead_of` if the actor owns that agent."""
    agent = agents.get(actor, name)
    remotes.add(actor, agent, remote=remote)
    with suppress(NotFound, Forbidden):
        if instead_of and (former := agents.get(actor, instead_of)) != agent:
            remotes.remove(actor, former, remote=remote)
    return {}


def _why_no_save(rights: Access) -> str:
    try:
        rights.require(Right.EDIT_MEMORY)
    except Refusal as refusal:
        return str(refusal)
    return ""
