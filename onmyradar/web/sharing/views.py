"""The Sharing tab, reviewing updates, and answering an invitation."""

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.core.markdown.render import render
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.sharing import grants, updates
from onmyradar.web.documents import editing
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.pages import Context, Request, done, number, posted, show
from onmyradar.web.shell.tags import agent_url

_LEVELS = ("prompt_access", "memory_access")
_SHOWN = "shown-"


@agent_view()
def tab(request: Request, rights: Access) -> HttpResponse:
    return _show_tab(request, rights)


@require_POST
@agent_view(Right.OWN)
def invite(request: Request, rights: Access) -> HttpResponse:
    try:
        grant = grants.invite(rights.actor, rights.agent, **posted(request, "username", *_LEVELS))
    except Invalid as refusal:
        return _show_tab(request, rights, refusal)
    return _done(request, rights, f"Invited {grant.user}. The invitation is in their inbox.")


@require_POST
@agent_view(Right.OWN)
def change(request: Request, rights: Access, username: str) -> HttpResponse:
    grants.change(rights.actor, rights.agent, username=username, **posted(request, *_LEVELS))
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
    if request.method != "POST":
        return _show_offer(request, grant_id)
    if "decline" in request.POST:
        grants.decline(actor, grant_id)
        return done(request, reverse("inbox"), "Invitation declined.")
    try:
        agent = grants.accept(actor, grant_id, follow="follow" in request.POST, **posted(request, "shown"))
    except grants.OfferChanged as changed:
        return _show_offer(request, grant_id, changed)
    return done(request, agent_url("agent", agent), f"You can now load {agent}.")


def _show_offer(request: Request, grant_id: int, refusal: Refusal | None = None) -> HttpResponse:
    offer = grants.offer(request.user.actor, grant_id)
    context = {
        "grant": offer.grant,
        "version": offer.version,
        "prompt": offer.prompt,
        "html": render(offer.prompt.body),
        "briefs": [(brief, render(brief.body)) for brief in offer.briefs],
    }
    return show(request, "sharing/invitation.html", context, refusal=refusal)


def _show_tab(request: Request, rights: Access, refusal: Refusal | None = None) -> HttpResponse:
    frame = tab_frame(rights, "sharing")
    if not rights.is_owner:
        return show(request, "sharing/own_share.html", {"grant": rights.grant}, frame=frame)
    context: Context = {"grants": grants.of_agent(rights.actor, rights.agent)}
    context |= {"prompt_levels": grants.PROMPT_LEVELS, "memory_levels": grants.MEMORY_LEVELS}
    return show(request, "sharing/shares.html", context, frame=frame, refusal=refusal)


def _done(request: Request, rights: Access, message: str) -> HttpResponse:
    return done(request, agent_url("sharing", rights.agent), message)
