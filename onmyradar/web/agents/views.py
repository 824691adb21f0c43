"""The list of agents, and an agent's settings."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents import access, agents
from onmyradar.agents.access import Access, Right
from onmyradar.core.refusals import Invalid
from onmyradar.memories import reading
from onmyradar.transfer.local import local_folders
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.pages import Context, Request, done, posted, show
from onmyradar.web.shell.tags import agent_url


def index(request: Request) -> HttpResponse:
    actor = request.user.actor
    counts = reading.counts(actor)
    rows = [(agent, counts.get(agent.pk, 0)) for agent in access.agents_for(actor)]
    context: Context = {"rows": rows, "deleted": agents.recently_deleted(actor)}
    if not rows and local_folders.is_on(actor):
        context["found"] = [(folder, files) for folder, files in local_folders.with_files(actor) if files]
    return show(request, "agents/index.html", context)


def new(request: Request) -> HttpResponse:
    if request.method != "POST":
        return show(request, "agents/new.html", {})
    try:
        agent = agents.create(request.user.actor, **posted(request, "name", "description"))
    except Invalid as refusal:
        return show(request, "agents/new.html", {"values": request.POST}, refusal=refusal)
    return done(request, agent_url("prompt", agent), f"Created {agent}.")


@require_POST
def restore(request: Request, agent_id: int) -> HttpResponse:
    try:
        agent = agents.restore(request.user.actor, agent_id=agent_id, **posted(request, "name"))
    except Invalid as refusal:
        return show(request, "agents/restore.html", {"values": request.POST}, refusal=refusal)
    return done(request, agent_url("agent", agent), f"Restored {agent}.")


@agent_view()
def home(request: Request, rights: Access) -> HttpResponse:
    return redirect(agent_url("memories" if rights.reads_memory else "prompt", rights.agent))


@agent_view(Right.OWN)
def settings(request: Request, rights: Access) -> HttpResponse:
    frame = tab_frame(rights, "settings")
    if request.method != "POST":
        return show(request, "agents/settings.html", {"values": rights.agent}, frame=frame)
    try:
        agent = agents.rename_and_describe(rights.actor, rights.agent, **posted(request, "name", "description"))
    except Invalid as refusal:
        return show(request, "agents/settings.html", {"values": request.POST}, frame=frame, refusal=refusal)
    renamed = f"Renamed to {agent}. Update the files that load it by name."
    return done(request, agent_url("agent-settings", agent), "Saved." if agent.name == rights.agent.name else renamed)


@require_POST
@agent_view(Right.OWN)
def delete(request: Request, rights: Access) -> HttpResponse:
    agents.delete(rights.actor, rights.agent)
    return done(request, reverse("agents"), f"Deleted {rights.agent}. You can restore it from this page.")
