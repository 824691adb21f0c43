"""A layer's page, editor and history, whether it is a company's, a squad's or an agent's state."""

from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from onmyradar.agents import access, agents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core.markdown.render import render
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import KINDS, STATE
from onmyradar.squads.models import Company, Layer
from onmyradar.web.documents import editing
from onmyradar.web.documents.editing import Document
from onmyradar.web.documents.forms import BodyForm
from onmyradar.web.shell.agent_pages import View, agent_url, tab_frame, to_present_address
from onmyradar.web.shell.pages import Frame, Request, show


def _following_renames(view: View) -> View:
    @wraps(view)
    def follow(request: Request, **address: Any) -> HttpResponse:
        try:
            return view(request, **address)
        except agents.Renamed as renamed:
            return to_present_address(
                request, f"{address['owner']}/{address['agent']}", renamed.agent
            )

    return follow


@_following_renames
def read(request: Request, **address: Any) -> HttpResponse:
    layer, document = _find(request, **address)
    context = {
        "document": document,
        "kind": KINDS[layer.kind],
        "html": render(layer.body),
        "holder": layer.holder,
        "holder_url": url_of_holder(layer.holder),
    }
    return show(request, "squads/layer.html", context, frame=document.frame)


@_following_renames
def edit(request: Request, **address: Any) -> HttpResponse:
    layer, document = _find(request, **address)
    if layer.agent:
        access.require(request.user.actor, layer.agent, Right.EDIT_MEMORY)
    return editing.edit(request, document, BodyForm, "squads/layer_editor.html")


@_following_renames
def history(request: Request, **address: Any) -> HttpResponse:
    layer, document = _find(request, **address)
    if not layer.revision:
        return redirect(document.url)
    return editing.history(request, document)


def url_of_holder(holder: layers.Holder) -> str:
    if isinstance(holder, Agent):
        return agent_url("agent", holder)
    if isinstance(holder, Company):
        return reverse("company", args=[holder.pk])
    return reverse("squad", args=[holder.company_id, holder.name])


def _find(
    request: Request,
    kind: str = STATE.name,
    company_id: int = 0,
    squad: str = "",
    owner: str = "",
    agent: str = "",
) -> tuple[Layer, Document]:
    """Return the layer that the address names, and its description for the shared editor."""
    actor = request.user.actor
    if agent:
        rights = access.require(actor, agents.get(actor, f"{owner}/{agent}"))
        layer = layers.get(actor, rights.agent, kind)
        return layer, Document(layer, kind, tab_frame(rights, "state"), rights.edits_memory)
    holder = (
        companies.get_squad(actor, company_id, squad) if squad else companies.get(actor, company_id)
    )
    layer = layers.get(actor, holder, kind)
    return layer, Document(layer, kind, Frame(key="layer"), editable=True)
