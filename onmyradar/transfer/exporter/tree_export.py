"""Exports a company as an `.agents/` tree, as far as the actor may read it."""

import re
from itertools import chain

from django.utils.crypto import salted_hmac

from onmyradar.agents import access
from onmyradar.core import audit
from onmyradar.core.actors import Actor
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import STATE
from onmyradar.squads.models import Company, Seat
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.exporter.exporting import Export
from onmyradar.transfer.file_set import AGENT_FOLDER
from onmyradar.transfer.formats import tree_layout
from onmyradar.transfer.formats.tree_layout import (
    LAYER_FILES,
    STATE_FILE,
    TREE_FOLDER,
    is_agent_name,
)
from onmyradar.transfer.models import TreeAgent

_ROLE_KEY = re.compile(r"^role:", re.MULTILINE)


def export_company(actor: Actor, company: Company) -> Export:
    actor.require_every_agent("export a whole company")
    # The id alone will not do, since other servers use it too.
    identity = salted_hmac("company", str(company.pk), algorithm="sha256").hexdigest()
    export = Export(
        warnings=left_out(actor, company), subject=f"the company {company}", subject_id=identity
    )
    _add_layers(export, actor, company)
    readable = set(access.agents_for(actor))
    for squad in company.squads.all():
        _add_layers(export, actor, squad)
        for seat in companies.seats(actor, squad):
            if seat.agent in readable:
                _add_agent(export, actor, seat)
    export.files = {f"{TREE_FOLDER}/{path}": content for path, content in export.files.items()}
    audit.record("export", actor, company=company, files=len(export.files))
    return export


def left_out(actor: Actor, company: Company) -> list[str]:
    readable = set(access.agents_for(actor))
    seats = chain.from_iterable(companies.seats(actor, squad) for squad in company.squads.all())
    return [
        f"{seat.agent} is not shared with you, and was left out."
        for seat in seats
        if seat.agent not in readable
    ]


def _add_layers(export: Export, actor: Actor, holder: layers.Holder) -> None:
    for layer in layers.held_by(actor, holder):
        # Even if empty, these two mark a tree as one, and keep a squad that has nothing else.
        if layer.body.strip() or layer.kind in ("system", "goals"):
            export.files[LAYER_FILES[layer.kind].format(holder.name)] = exporting.as_file(
                layer.body
            )


def _add_agent(export: Export, actor: Actor, seat: Seat) -> None:
    agent = seat.agent
    name = agent.name
    while f"squads/{seat.squad.name}/{name}.md" in export.files or not is_agent_name(name):
        name = f"{agent.owner.username}-{name}"
    folder = f"memory/{seat.squad.name}/{name}"
    own = exporting.export_agent(actor, agent, reserved={STATE_FILE})
    export.warnings += [f"{agent}: {warning}" for warning in own.warnings]
    extra = TreeAgent.objects.filter(agent=agent).values_list("extra", flat=True).first() or ""
    header = {"description": agent.description} if agent.description else {}
    # A role that we lack, such as `coo`, goes out as it came, unless the agent has another by now.
    if not (_ROLE_KEY.search(extra) and tree_layout.role_of(name, extra) == seat.role):
        header = {"role": seat.role} | header
        extra = _ROLE_KEY.sub("role_description:", extra)
    prompt = own.files.pop(f"{AGENT_FOLDER}prompt.md", "")
    export.files[f"squads/{seat.squad.name}/{name}.md"] = exporting.with_header(
        header, prompt, extra
    )
    export.files |= {f"{folder}/{path}": content for path, content in own.files.items()}
    if access.require(actor, agent).reads_memory:
        state = exporting.as_file(layers.get(actor, agent, STATE.name).body)
        if state:
            export.files[f"{folder}/{STATE_FILE}"] = state
