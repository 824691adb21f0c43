from typing import Any

from onmyradar.agents import access, agents
from onmyradar.core.actors import Actor


def list_(actor: Actor) -> dict[str, Any]:
    listed = [{"address": str(each), "description": each.description} for each in access.listed(actor)]
    return {"agents": listed, "unlisted": agents.unlisted_addresses(actor)}


def create(actor: Actor, *, name: str, description: str = "", prompt: str = "") -> dict[str, Any]:
    return {"address": str(agents.create(actor, name=name, description=description, prompt=prompt))}
