"""What all pages under `/agents/<owner>/<agent>/` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.safestring import SafeString

from onmyradar.agents import access, agents
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.briefs.brief_reading import RenamedBrief
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.markdown.render import render
from onmyradar.core.refusals import NotFound
from onmyradar.memories import links
from onmyradar.memories.reading import KnownByAnotherName
from onmyradar.sharing import updates
from onmyradar.squads import layers
from onmyradar.web.shell.pages import Context, Frame, Request, acting

View = Callable[..., HttpResponse]

_PERSONAL_TABS = ("memory", "review", "export")


def agent_url(route: str, agent: Agent, *more: Any) -> str:
    return reverse(route, args=[agent.owner.username, agent.name, *more])


def agent_view(right: Right = Right.READ_PROMPT) -> Callable[[View], View]:
    """Give a view the person's `Access` to the agent in its address, if they have this right."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_access(request: Request, owner: str, agent: str, **rest: Any) -> HttpResponse:
            actor = acting(request)
            try:
                found = agents.get_or_personal(actor, f"{owner}/{agent}")
            except agents.Renamed as renamed:
                found = renamed.agent
            if str(found) != f"{owner}/{agent}":
                return to_present_address(request, f"{owner}/{agent}", found)
            try:
                return view(request, _access_for(request, actor, found, right), **rest)
            except (RenamedBrief, KnownByAnotherName) as moved:
                if request.method == "POST" or list(rest) != ["name"]:
                    raise
                return _to_present_name(request, found, moved.name)

        return with_access

    return decorate


def _access_for(request: Request, actor: Actor, agent: Agent, right: Right) -> Access:
    """Check access. A form may change it, so only a page that reads passes the answer along."""
    rights = access.require(actor, agent, right)
    if request.method == "GET":
        return rights.passed_along()
    return rights


def to_present_address(request: Request, former: str, agent: Agent) -> HttpResponse:
    """Send the same request, with any form in it, to the agent's present address."""
    moved = request.get_full_path().replace(f"/agents/{former}/", f"/agents/{agent}/", 1)
    return redirect(moved, preserve_request=True)


def _to_present_name(request: Request, agent: Agent, name: str) -> HttpResponse:
    """Redirect to a renamed brief, or to the memory that another was merged into."""
    assert request.resolver_match
    url = agent_url(request.resolver_match.view_name, agent, name)
    return redirect(f"{url}?{request.GET.urlencode()}" if request.GET else url)


def tab_frame(
    rights: Access,
    tab: str,
    template: str = "agents/tab.html",
    whole_page_context: Callable[[], Context] = dict,
) -> Frame:
    if rights.agent.is_personal and tab not in _PERSONAL_TABS:
        raise NotFound("Personal memory has no such page.")
    context = {"rights": rights, "agent": rights.agent, "tab": tab}

    def whole_page() -> Context:
        newer = updates.available(rights.actor, rights.agent)
        return {
            "updates": newer,
            "cascade": layers.cascade(rights.actor, rights.agent),
            **whole_page_context(),
        }

    return Frame(template, f"{rights.agent.pk}:{tab}", context, whole_page)


def with_chips(rights: Access, body: str) -> SafeString:
    """Render a body as HTML. For those who may read the memory, its links become chips."""
    if not rights.reads_memory:
        return render(body)
    resolver = links.Resolver(rights.actor, rights.agent)
    tab = agent_url("memories", rights.agent)
    new = agent_url("memory-new", rights.agent)

    # Names and slugs hold only letters, digits and hyphens, and the label is already HTML.
    def chip(target: str, label: SafeString) -> str:
        if name := resolver.name_for(target):
            return f'<a class="chip" href="{tab}{name}/">{label}</a>'
        if not rights.edits_memory:
            return f'<span class="chip missing" title="No such memory">{label}</span>'
        create = f"{new}?name={text.slugify(links.key_of(target))}"
        title = "No such memory yet. Create it"
        return f'<a class="chip missing" href="{create}" title="{title}">{label}</a>'

    return render(body, chip)
