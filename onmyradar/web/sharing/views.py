"""The Sharing tab, reviewing updates, and answering an invitation."""

from collections.abc import Collection

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents import access, agents
from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.markdown.render import render
from onmyradar.sharing import grants, levels, teams, updates
from onmyradar.squads import companies
from onmyradar.squads.models import Company
from onmyradar.web.documents import editing
from onmyradar.web.sharing.forms import AccessForm, InviteForm, TeamForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import Form, number, posted
from onmyradar.web.shell.pages import Context, Request, done, show
from onmyradar.web.shell.tags import level_name

_SHOWN = "shown-"


@agent_view()
def tab(request: Request, rights: Access) -> HttpResponse:
    if rights.is_owner:
        return _show_shares(request, rights)
    return show(
        request,
        "sharing/own_share.html",
        {"grant": rights.grant},
        frame=tab_frame(rights, "sharing"),
    )


@require_POST
@agent_view(Right.OWN)
def invite(request: Request, rights: Access) -> HttpResponse:
    form = InviteForm.from_request(request)
    with form.catching():
        chosen = form.values
        invited = grants.invite_several(
            rights.actor, rights.agent, usernames=chosen.pop("username"), **chosen
        )
        names = ", ".join(grant.user.username for grant in invited)
        return _done(request, rights, f"Invited {names}. The invitation is in their inbox.")
    return _show_shares(request, rights, form)


@require_POST
@agent_view(Right.OWN)
def share_with_team(request: Request, rights: Access) -> HttpResponse:
    form = TeamForm.from_request(request)
    with form.catching():
        chosen = form.values | posted(request, "shown")
        is_ticked = "review_first" in request.POST
        share = teams.share(rights.actor, rights.agent, **chosen, review_first=is_ticked)
        message = f"Shared with {share} ({level_name(share)})."
        return _done(request, rights, message + teams.review_first_notice(rights.agent))
    return _show_shares(request, rights, form)


@require_POST
@agent_view(Right.OWN)
def unshare_with_team(request: Request, rights: Access) -> HttpResponse:
    share = teams.unshare(rights.actor, rights.agent, **posted(request, "audience"))
    return _done(request, rights, f"No longer shared with {share}.")


def share_several(request: Request) -> HttpResponse:
    actor = request.user.actor
    form = TeamForm.from_request(request, **levels.FOR_A_TEAM)
    ticked = request.POST.getlist("agents")
    if form.is_bound:
        with form.catching():
            shares = teams.share_several(
                actor,
                [agents.get(actor, address) for address in ticked],
                **form.values,
                review_first="review_first" in request.POST,
            )
            return done(
                request,
                reverse("agents"),
                f"Shared {text.counted(len(shares), 'agent')} with {shares[0]}.",
            )
    own = access.listed(actor).filter(owner=request.user).prefetch_related("team_shares__company")
    return show(
        request,
        "sharing/several.html",
        {"own": own, "ticked": ticked, **_choices(request)},
        form=form,
    )


@require_POST
@agent_view(Right.OWN)
def change(request: Request, rights: Access, username: str) -> HttpResponse:
    form = AccessForm.from_request(request)
    with form.catching():
        grants.change(
            rights.actor, rights.agent, username=username, **form.values, **posted(request, "shown")
        )
        return _done(request, rights, f"Changed the access of {username}.")
    return _show_shares(request, rights, form)


@require_POST
@agent_view(Right.OWN)
def revoke(request: Request, rights: Access, username: str) -> HttpResponse:
    grants.revoke(rights.actor, rights.agent, username=username)
    if teams.has_access(rights.agent, username):
        return _done(request, rights, f"Revoked. {username} still has access through a team.")
    return _done(request, rights, f"{username} no longer has access.")


@require_POST
@agent_view()
def follow(request: Request, rights: Access) -> HttpResponse:
    following = request.POST.get("follow") == "1"
    updates.set_following(rights.actor, rights.agent, follow=following)
    return _done(
        request,
        rights,
        "You now follow updates." if following else "Frozen at the current revisions.",
    )


@require_POST
@agent_view()
def leave(request: Request, rights: Access) -> HttpResponse:
    """Give up the person's own share of this agent. A team's share may still give them access."""
    grants.leave(rights.actor, rights.agent)
    if rights.team_shares:
        return _done(
            request,
            rights,
            f"You gave up your own share. You still have {rights.agent} through a team.",
        )
    return done(request, reverse("agents"), f"You left {rights.agent}.")


@require_POST
@agent_view()
def hide(request: Request, rights: Access) -> HttpResponse:
    hidden = request.POST.get("hidden") == "1"
    grants.set_hidden(rights.actor, rights.agent, hidden=hidden)
    return done(
        request,
        reverse("agents"),
        f"{rights.agent} is {'hidden' if hidden else 'in your lists again'}.",
    )


@agent_view()
def review(request: Request, rights: Access) -> HttpResponse:
    """Show what is newer than a frozen share. A POST moves to the revisions that were shown."""
    if request.method == "POST":
        shown = {
            key.removeprefix(_SHOWN): number(request.POST, key)
            for key in request.POST
            if key.startswith(_SHOWN)
        }
        updates.update(rights.actor, rights.agent, shown=shown)
        return done(request, agent_url("briefs", rights.agent), "Updated.")
    newer = updates.available(rights.actor, rights.agent)
    differences = [
        (
            item,
            editing.changes(
                item.latest.at(item.running).content if item.running else {}, item.latest.content
            ),
        )
        for item in newer
    ]
    context = {"updates": newer, "differences": differences}
    return show(request, "sharing/review.html", context, frame=tab_frame(rights, "updates"))


def invitation(request: Request, grant_id: int) -> HttpResponse:
    actor = request.user.actor
    if "decline" in request.POST:
        grants.decline(actor, grant_id)
        return done(request, reverse("inbox"), "Invitation declined.")
    form = Form.from_request(request)
    if form.is_bound:
        with form.catching(grants.OfferChanged):
            agent = grants.accept(
                actor, grant_id, follow="follow" in request.POST, **posted(request, "shown")
            )
            return done(request, agent_url("agent", agent), f"You can now load {agent}.")
    offer = grants.offer(actor, grant_id)
    briefs = [(brief, render(brief.body)) for brief in offer.briefs]
    context = {
        "offer": offer,
        "grant": offer.grant,
        "html": render(offer.prompt.body),
        "briefs": briefs,
    }
    return show(request, "sharing/invitation.html", context, form=form)


def _show_shares(request: Request, rights: Access, form: Form | None = None) -> HttpResponse:
    team_shares = teams.of_agent(rights.actor, rights.agent)
    context = {
        "grants": grants.of_agent(rights.actor, rights.agent),
        "team_shares": team_shares,
        "holders": teams.holders(rights.agent) if team_shares else {},
        "offers_review_first": not (
            rights.agent.review_first or teams.has_team_memory(rights.agent)
        ),
        "for_team": levels.FOR_A_TEAM,
        "for_people": form.values if isinstance(form, InviteForm) else levels.FOR_A_PERSON,
        **_choices(request, but=[share.company for share in team_shares]),
    }
    return show(
        request, "sharing/shares.html", context, frame=tab_frame(rights, "sharing"), form=form
    )


def _choices(request: Request, but: Collection[Company | None] = ()) -> Context:
    """List whom to share with. A team that has a share is left out, so that none is narrowed."""
    every_team = [None, *companies.companies(request.user.actor)]
    return {
        "prompt_levels": levels.PROMPT_LEVELS,
        "memory_levels": levels.MEMORY_LEVELS,
        "pairs": levels.PAIRS,
        "teams": [company for company in every_team if company not in but],
    }


def _done(request: Request, rights: Access, message: str) -> HttpResponse:
    return done(request, agent_url("sharing", rights.agent), message)
