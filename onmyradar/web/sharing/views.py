"""The Sharing tab, reviewing updates, and answering an invitation."""

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.core.markdown.render import render
from onmyradar.sharing import grants, updates
from onmyradar.web.documents import editing
from onmyradar.web.sharing.forms import AccessForm, InviteForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import Form, number, posted
from onmyradar.web.shell.pages import Request, done, show

_SHOWN = "shown-"


@agent_view()
def tab(request: Request, rights: Access) -> HttpResponse:
    if rights.is_owner:
        return _show_shares(request, rights)
    return show(request, "sharing/own_share.html", {"grant": rights.grant}, frame=tab_frame(rights, "sharing"))


@require_POST
@agent_view(Right.OWN)
def invite(request: Request, rights: Access) -> HttpResponse:
    form = InviteForm.of(request)
    with form.catching():
        grant = grants.invite(rights.actor, rights.agent, **form.values)
        return _done(request, rights, f"Invited {grant.user}. The invitation is in their inbox.")
    return _show_shares(request, rights, form)


@require_POST
@agent_view(Right.OWN)
def change(request: Request, rights: Access, username: str) -> HttpResponse:
    grants.change(rights.actor, rights.agent, username=username, **AccessForm.of(request).values)
    return _done(request, rights, f"Changed the access of {username}.")


@require_POST
@agent_view(Right.OWN)
def revoke(request: Request, rights: Access, username: str) -> HttpResponse:
    grants.revoke(rights.actor, rights.agent, username=username)
    return _done(request, rights, f"{username} no longer has access.")


@require_POST
@agent_view()
def follow(request: Request, rights: Access) -> HttpResponse:
    following = request.POST.get("follow") == "1"
    updates.set_following(rights.actor, rights.agent, follow=following)
    return _done(request, rights, "You now follow updates." if following else "Frozen at the current revisions.")


@require_POST
@agent_view()
def leave(request: Request, rights: Access) -> HttpResponse:
    grants.leave(rights.actor, rights.agent)
    return done(request, reverse("agents"), f"You left {rights.agent}.")


@agent_view()
def review(request: Request, rights: Access) -> HttpResponse:
    """Shows what is newer; a POST moves to the revisions that the form was shown."""
    if request.method == "POST":
        shown = {key.removeprefix(_SHOWN): number(request.POST, key) for key in request.POST if key.startswith(_SHOWN)}
        updates.update(rights.actor, rights.agent, shown=shown)
        return done(request, agent_url("briefs", rights.agent), "Updated.")
    newer = updates.available(rights.actor, rights.agent)
    differences = [
        (item, editing.changes(item.latest.at(item.running).content if item.running else {}, item.latest.content))
        for item in newer
    ]
    context = {"updates": newer, "differences": differences}
    return show(request, "sharing/review.html", context, frame=tab_frame(rights, "updates"))


def invitation(request: Request, grant_id: int) -> HttpResponse:
    actor = request.user.actor
    if "decline" in request.POST:
        grants.decline(actor, grant_id)
        return done(request, reverse("inbox"), "Invitation declined.")
    form = Form.of(request)
    if form.is_bound:
        with form.catching(grants.OfferChanged):
            agent = grants.accept(actor, grant_id, follow="follow" in request.POST, **posted(request, "shown"))
            return done(request, agent_url("agent", agent), f"You can now load {agent}.")
    offer = grants.offer(actor, grant_id)
    briefs = [(brief, render(brief.body)) for brief in offer.briefs]
    context = {"offer": offer, "grant": offer.grant, "html": render(offer.prompt.body), "briefs": briefs}
    return show(request, "sharing/invitation.html", context, form=form)


def _show_shares(request: Request, rights: Access, form: Form | None = None) -> HttpResponse:
    levels = {"prompt_levels": grants.PROMPT_LEVELS, "memory_levels": grants.MEMORY_LEVELS}
    context = {"grants": grants.of_agent(rights.actor, rights.agent), **levels}
    return show(request, "sharing/shares.html", context, frame=tab_frame(rights, "sharing"), form=form)


def _done(request: Request, rights: Access, message: str) -> HttpResponse:
    return done(request, agent_url("sharing", rights.agent), message)
