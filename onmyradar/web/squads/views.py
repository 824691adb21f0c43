"""Companies and squads."""

from urllib.parse import urlencode

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.accounts.models import User
from onmyradar.agents import access, agents
from onmyradar.agents.models import TeamShare
from onmyradar.core import kinds, limits
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import KINDS, Role
from onmyradar.squads.models import Seat
from onmyradar.transfer.exporter import tree_export
from onmyradar.web.memories.what_loads import chosen_budget
from onmyradar.web.shell.forms import Form, MemberForm, NameForm, number, posted
from onmyradar.web.shell.pages import Context, Request, done, show
from onmyradar.web.squads import cascade_picture
from onmyradar.web.squads.layer_pages import url_of_holder
from onmyradar.web.transfer.exports import download


def index(request: Request) -> HttpResponse:
    form = NameForm.from_request(request)
    if form.is_bound:
        with form.catching():
            created = companies.create(request.user.actor, **form.values)
            return done(request, url_of_holder(created), f"Created {created}. Now add a squad.")
    context = {"companies": companies.companies(request.user.actor).prefetch_related("squads")}
    return show(request, "squads/index.html", context, form=form)


def company(request: Request, company_id: int) -> HttpResponse:
    """Show a company. A POST creates a squad in it."""
    form = NameForm.from_request(request)
    if form.is_bound:
        with form.catching():
            created = companies.create_squad(request.user.actor, company_id, **form.values)
            return done(
                request, url_of_holder(created), f"Created {created}. Now put an agent in it."
            )
    return _show_company(request, company_id, form)


@require_POST
def add_member(request: Request, company_id: int) -> HttpResponse:
    form = MemberForm.from_request(request)
    with form.catching():
        member = companies.add_member(request.user.actor, company_id, **form.values)
        return done(request, reverse("company", args=[company_id]), f"Added {member}.")
    return _show_company(request, company_id, form)


@require_POST
def remove_member(request: Request, company_id: int, username: str) -> HttpResponse:
    companies.remove_member(request.user.actor, company_id, username=username)
    if username == request.user.username:
        return done(request, reverse("squads"), "You left the company.")
    return done(request, reverse("company", args=[company_id]), f"Removed {username}.")


@require_POST
def delete(request: Request, company_id: int, squad: str = "") -> HttpResponse:
    actor = request.user.actor
    doomed: layers.Holder
    if squad:
        doomed = companies.get_squad(actor, company_id, squad)
        url = reverse("company", args=[company_id])
    else:
        doomed = companies.get(actor, company_id)
        url = reverse("squads")
    companies.delete(actor, doomed, **posted(request, "typed_name"))
    return done(request, url, f"Deleted {doomed.name}.")


def export(request: Request, company_id: int) -> HttpResponse:
    found = companies.get(request.user.actor, company_id)
    return download(tree_export.export_company(request.user.actor, found), found.name)


def export_preview(request: Request, company_id: int) -> HttpResponse:
    found = companies.get(request.user.actor, company_id)
    context = {"company": found, "left_out": tree_export.left_out(request.user.actor, found)}
    return show(request, "squads/export.html", context)


def squad_page(request: Request, company_id: int, squad: str) -> HttpResponse:
    """Show a squad. A POST seats one of the person's agents, changes its role, or takes it out."""
    actor = request.user.actor
    found = companies.get_squad(actor, company_id, squad)
    if request.method == "POST":
        agent = agents.get(actor, request.POST.get("agent", ""))
        budget = number(request.POST, "budget", limits.BUDGET_DEFAULT)
        kept = {} if budget == limits.BUDGET_DEFAULT else {"budget": budget}
        if "remove" in request.POST:
            companies.unseat(actor, agent, found)
            return done(request, _with_query(request, kept), f"{agent} has left the squad.")
        companies.seat(actor, agent, found, **posted(request, "role"))
        url = _with_query(request, {"agent": agent, **kept})
        return done(request, url, f"{agent} is in the squad, as {request.POST['role']}.")
    seats = list(companies.seats(actor, found))
    others = access.agents_for(actor).filter(owner=request.user).exclude(seat__squad=found)
    form = Form()
    budget = chosen_budget(request, form)
    chosen = next(
        (seat for seat in seats if str(seat.agent) == request.GET.get("agent")),
        next(iter(seats), None),
    )
    if chosen:
        picture = list(cascade_picture.rows(actor, chosen, budget))
    else:
        picture = []
    context = {
        "squad": found,
        "seats": seats,
        "chosen": chosen,
        "budget": budget,
        "picture": picture,
        "used": sum(row.size for row in picture),
        # Scaled to the whole budget, a few short layers would be slivers.
        "scale": min(budget, max((row.start + row.whole_size for row in picture), default=0)),
        "candidates": others.select_related("seat__squad__company"),
        "roles": Role.values,
        **_layers(request, found),
    }
    return show(request, "squads/squad.html", context, form=form)


def _with_query(request: Request, query: Context) -> str:
    if query:
        return f"{request.path}?{urlencode(query, safe='/')}"
    return request.path


def _show_company(request: Request, company_id: int, form: Form) -> HttpResponse:
    found = companies.get(request.user.actor, company_id)
    seats = [
        seat
        for squad in found.squads.order_by("name")
        for seat in companies.seats(request.user.actor, squad)
    ]
    shares = list(companies.shares(request.user.actor, company_id))
    members = [
        (member, _unseating(member, seats, shares)) for member in found.members.order_by("username")
    ]
    context = {"company": found, "members": members, **_layers(request, found)}
    return show(request, "squads/company.html", context, form=form)


def _unseating(member: User, seats: list[Seat], shares: list[TeamShare]) -> str:
    """Describe what becomes of a member's agents if the member goes."""
    leaving = [
        f"{seat.agent} leaves {seat.squad.name}."
        for seat in seats
        if seat.agent.owner_id == member.pk
    ]
    for share in shares:
        if share.agent.owner_id == member.pk:
            leaving.append(f"{share.agent} is no longer shared with the company.")
    return " ".join(leaving) or "No agent leaves a squad."


def _layers(request: Request, holder: layers.Holder) -> Context:
    return {
        "layers": [
            (layer, KINDS[layer.kind], kinds.address_of(layer))
            for layer in layers.held_by(request.user.actor, holder)
        ]
    }
