"""The administrator's Destinations page, and the digest in an agent's settings."""

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.digests import destinations, digests
from onmyradar.web.shell.agent_pages import agent_url, agent_view
from onmyradar.web.shell.forms import NameForm, number, posted
from onmyradar.web.shell.pages import Request, done, show


def index(request: Request) -> HttpResponse:
    actor = request.user.actor
    context = {"destinations": destinations.managed_by(actor)}
    form = NameForm.from_request(request)  # The address is no field, so no page can show it again.
    if form.is_bound:
        with form.catching():
            added = destinations.add(actor, **form.values, **posted(request, "address"))
            return done(request, reverse("destinations"), f"Added {added}.")
    return show(request, "digests/destinations.html", context, form=form)


@require_POST
def replace_address(request: Request, destination_id: int) -> HttpResponse:
    changed = destinations.replace_address(
        request.user.actor, destination_id, **posted(request, "address")
    )
    return done(request, reverse("destinations"), f"Saved the new address of {changed}.")


@require_POST
def try_destination(request: Request, destination_id: int) -> HttpResponse:
    failure = destinations.send_test(request.user.actor, destination_id)
    return _tested(request, reverse("destinations"), failure)


@require_POST
def remove(request: Request, destination_id: int) -> HttpResponse:
    removed = destinations.remove(request.user.actor, destination_id)
    return done(request, reverse("destinations"), f"Removed {removed}.")


@require_POST
@agent_view(Right.OWN)
def choose(request: Request, rights: Access) -> HttpResponse:
    digest = digests.choose(
        rights.actor,
        rights.agent,
        destination_id=number(request.POST, "destination", 0),
        **posted(request, "frequency"),
    )
    message = "No digest will be sent."
    if digest:
        message = f"A {digest.frequency} digest will go to {digest.destination}."
    return done(request, agent_url("agent-settings", rights.agent), message)


@require_POST
@agent_view(Right.OWN)
def try_digest(request: Request, rights: Access) -> HttpResponse:
    failure = digests.send_test(rights.actor, rights.agent)
    return _tested(request, agent_url("agent-settings", rights.agent), failure)


def _tested(request: Request, url: str, failure: str) -> HttpResponse:
    return done(request, url, f"The test failed. {failure}" if failure else "The test was sent.")
