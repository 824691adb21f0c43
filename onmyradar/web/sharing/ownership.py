"""Transferring an agent, a company or a radar, and handing over what a leaver owns."""

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.accounts import users
from onmyradar.agents.access import Access, Right
from onmyradar.sharing import ownership
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import Form, MemberForm, posted
from onmyradar.web.shell.pages import Request, done, show

_HEIR = "heir-"


@agent_view(Right.OWN)
def transfer_agent(request: Request, rights: Access) -> HttpResponse:
    form = MemberForm.from_request(request)
    if form.is_bound:
        with form.catching():
            agent = ownership.transfer_agent(rights.actor, rights.agent, **form.values)
            return done(
                request,
                agent_url("sharing", agent),
                f"It is now {agent}. The old address still works.",
            )
    return show(request, "sharing/transfer.html", {}, frame=tab_frame(rights, "sharing"), form=form)


@require_POST
def transfer_company(request: Request, company_id: int) -> HttpResponse:
    company = ownership.transfer_company(
        request.user.actor, company_id, **posted(request, "username")
    )
    return done(
        request, reverse("company", args=[company_id]), f"{company.owner} now owns {company}."
    )


@require_POST
def transfer_radar(request: Request, radar_id: int) -> HttpResponse:
    radar = ownership.transfer_radar(request.user.actor, radar_id, **posted(request, "username"))
    return done(
        request, reverse("radar-members", args=[radar_id]), f"{radar.owner} now owns {radar}."
    )


def hand_over(request: Request, username: str) -> HttpResponse:
    actor = request.user.actor
    leaver = users.get(actor, username)
    form = Form.from_request(request)
    heirs = {
        key.removeprefix(_HEIR): heir
        for key, heir in request.POST.dict().items()
        if key.startswith(_HEIR)
    }
    chosen = {key: heir for key, heir in heirs.items() if heir}
    if form.is_bound:
        with form.catching():
            handed = ownership.deactivate_and_hand_over(actor, username=username, heirs=chosen)
            said = [f"Deactivated {leaver}."] if leaver.is_active else []
            said += [f"{owned.owner} now owns {owned.name}." for owned in handed]
            return done(request, reverse("people"), " ".join(said) or "Nothing was handed over.")
    rows = [(holding, chosen.get(holding.key)) for holding in ownership.holdings(actor, leaver)]
    return show(request, "sharing/hand_over.html", {"leaver": leaver, "rows": rows}, form=form)
