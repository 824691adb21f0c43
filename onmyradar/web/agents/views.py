"""Creating and restoring an agent, and its settings."""

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents import agents, also_reads, remotes
from onmyradar.agents.access import Access, Right
from onmyradar.core import limits
from onmyradar.digests import digests
from onmyradar.web.agents.forms import AgentForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import NameForm, whole_number
from onmyradar.web.shell.pages import Context, Request, done, show


def new(request: Request) -> HttpResponse:
    form = AgentForm.from_request(request)
    if form.is_bound:
        with form.catching():
            agent = agents.create(request.user.actor, **form.values)
            return done(request, agent_url("prompt", agent), f"Created {agent}.")
    return show(request, "agents/new.html", {}, form=form)


@require_POST
def restore(request: Request, agent_id: int) -> HttpResponse:
    form = NameForm.from_request(request)
    with form.catching():
        agent = agents.restore(request.user.actor, agent_id=agent_id, **form.values)
        return done(request, agent_url("agent", agent), f"Restored {agent}.")
    return show(request, "agents/restore.html", {}, form=form)


@agent_view()
def home(request: Request, rights: Access) -> HttpResponse:
    return redirect(agent_url("memories" if rights.reads_memory else "prompt", rights.agent))


@agent_view(Right.OWN)
def settings(request: Request, rights: Access) -> HttpResponse:
    form = AgentForm.from_request(
        request, name=rights.agent.name, description=rights.agent.description
    )
    if form.is_bound:
        with form.catching():
            agent = agents.rename_and_describe(rights.actor, rights.agent, **form.values)
            renamed = f"Renamed to {agent}. Update the files that load it by name."
            message = "Saved." if agent.name == rights.agent.name else renamed
            return done(request, agent_url("agent-settings", agent), message)
    chosen = also_reads.chosen_ids(rights.actor, rights.agent)
    candidates = {other.pk: other for other in also_reads.candidates(rights.actor, rights.agent)}
    context: Context = {
        "candidates": candidates,
        "slots": chosen + [0] * (limits.ALSO_READ_AGENTS - len(chosen)),
    }
    context["digest"] = digests.of_agent(rights.actor, rights.agent)
    context["destinations"] = digests.choices(rights.actor, rights.agent)
    context["remotes"] = remotes.of_agent(rights.agent)
    files = Count("fingerprints", filter=Q(fingerprints__part=0))
    context["sources"] = rights.agent.import_sources.annotate(file_count=files).order_by(
        "-imported_at"
    )
    return show(
        request, "agents/settings.html", context, frame=tab_frame(rights, "settings"), form=form
    )


@require_POST
@agent_view(Right.OWN)
def choose_also_reads(request: Request, rights: Access) -> HttpResponse:
    source_ids = [
        whole_number(given, "agent") for given in request.POST.getlist("sources") if given
    ]
    also_reads.choose(rights.actor, rights.agent, source_ids=source_ids)
    return done(
        request, agent_url("agent-settings", rights.agent), "Saved what this agent also reads."
    )


@require_POST
@agent_view(Right.OWN)
def delete(request: Request, rights: Access) -> HttpResponse:
    agents.delete(rights.actor, rights.agent)
    return done(
        request, reverse("agents"), f"Deleted {rights.agent}. You can restore it from this page."
    )
