"""Redact, for an agent or a company. The string travels only in POST bodies."""

from django.http import HttpResponse

from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent
from onmyradar.review import redaction
from onmyradar.squads import companies
from onmyradar.squads.models import Company
from onmyradar.web.review.forms import RedactForm
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.forms import number
from onmyradar.web.shell.pages import Context, Frame, Request, done_in_pane, show
from onmyradar.web.squads.layer_pages import url_of_holder

_LISTED = 500  # The rest share one tick box, since a form can send only so many fields.


@agent_view(Right.CURATE)
def in_agent(request: Request, rights: Access) -> HttpResponse:
    return _page(request, rights.agent, tab_frame(rights, "review"))


def in_company(request: Request, company_id: int) -> HttpResponse:
    company = companies.get(request.user.actor, company_id)
    redaction.require_owner(request.user.actor, company)
    return _page(request, company, Frame(key="layer"))


def _page(request: Request, holder: Agent | Company, frame: Frame) -> HttpResponse:
    """Show the Redact page of an agent or a company, and act on what it posts."""
    actor = request.user.actor
    if "lift" in request.POST:
        redaction.lift(actor, holder, redaction_id=number(request.POST, "lift"))
        return done_in_pane(request, request.path, "Lifted. That text can be written again.")
    form = RedactForm.from_request(request)
    context: Context = {"holder": holder, "back": url_of_holder(holder)}
    with form.catching():
        if "erase" in request.POST:
            keys = " ".join(request.POST.getlist("keys")).split()
            context["result"] = redaction.redact(actor, holder, keys=keys, **form.values)
        elif form.is_bound:
            places = redaction.places(actor, holder, **form.values)
            context["places"] = places[:_LISTED]
            context["other_keys"] = [place.key for place in places[_LISTED:]]
            context["elsewhere"] = redaction.elsewhere(actor, holder, **form.values)
            context["has_looked"] = True
    context["in_force"] = redaction.in_force(actor, holder)
    return show(request, "review/redact.html", context, frame=frame, form=form)
