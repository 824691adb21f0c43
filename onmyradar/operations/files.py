from dataclasses import asdict
from typing import Any

from onmyradar.agents import agents
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.squads import companies
from onmyradar.transfer.exporter import exporting, tree_export


def export(actor: Actor, *, agent: str | None = None, company: str | None = None) -> dict[str, Any]:
    """Return the fields of an `Export`, which the command writes to disk."""
    if agent and not company:
        return asdict(exporting.export_agent(actor, agents.get_or_personal(actor, agent)))
    if company and not agent:
        return asdict(tree_export.export_company(actor, companies.named(actor, company)))
    raise Invalid("Give either --agent or --company.")
