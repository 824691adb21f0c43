"""Radars and blips, copying a memory to one, and the inbox."""

from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.accounts import notices
from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.markdown.render import render, render_all
from onmyradar.memories import reading
from onmyradar.radars import blips, radars
from onmyradar.radars.models import Blip
from onmyradar.sharing import grants
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.radars.forms import BlipForm, CopyForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view
from onmyradar.web.shell.forms import Form, MemberForm, NameForm, number
from onmyradar.web.shell.pages import Context, Request, done, page_of, show

_PER_PAGE = 20
_NAMES_CHARS = 200


def index(request: Request) -> HttpResponse:
    form = NameForm.from_request(request)
    if form.is_bound:
        with form.catching():
            radar = radars.create(request.user.actor, **form.values)
            return done(
                request,
                reverse("radar-members", args=[radar.pk]),
                f"Created {radar}. Now add its members.",
            )
    context = {"radars": radars.joined(request.user.actor).prefetch_related("members")}
    return show(request, "radars/index.html", context, form=form)


def feed(request: Request, radar_id: int) -> HttpResponse:
    actor = request.user.actor
    form = BlipForm.from_request(request)
    if form.is_bound:
        with form.catching():
            blip = blips.post(actor, radar_id, **form.values)
            return done(request, request.path, _confirmation(blip, "Posted."))
    page = page_of(request, blips.feed(actor, radar_id, query=request.GET.get("q", "")), _PER_PAGE)
    html = render_all(blip.body for blip in page)
    shown = [(blip, html[blip.body]) for blip in page]
    context = {"page": page, "blips": shown, "tags": blips.common_tags(actor, radar_id)}
    return _show(request, radar_id, "radars/feed.html", context, form)


def members(request: Request, radar_id: int) -> HttpResponse:
    form = MemberForm.from_request(request)
    if form.is_bound:
        with form.catching():
            member = radars.add_member(request.user.actor, radar_id, **form.values)
            return done(request, request.path, f"Added {member}.")
    return _show(request, radar_id, "radars/members.html", {}, form)


@require_POST
def rename(request: Request, radar_id: int) -> HttpResponse:
    form = NameForm.from_request(request)
    with form.catching():
        radar = radars.rename(request.user.actor, radar_id, **form.values)
        return done(request, reverse("radar-members", args=[radar_id]), f"Renamed to {radar}.")
    return _show(request, radar_id, "radars/members.html", {}, form)


@require_POST
def remove_member(request: Request, radar_id: int, username: str) -> HttpResponse:
    radars.remove_member(request.user.actor, radar_id, username=username)
    if username == request.user.username:
        return done(request, reverse("radars"), "You left the radar.")
    return done(request, reverse("radar-members", args=[radar_id]), f"Removed {username}.")


@require_POST
def delete(request: Request, radar_id: int) -> HttpResponse:
    radars.delete(request.user.actor, radar_id)
    return done(request, reverse("radars"), "Radar deleted.")


def read_blip(request: Request, radar_id: int, blip_id: int) -> HttpResponse:
    blip = blips.get(request.user.actor, radar_id, blip_id)
    blips.mark_read(request.user.actor, blip_id=blip.pk)
    return _show(
        request, radar_id, "radars/one_blip.html", {"blip": blip, "html": render(blip.body)}
    )


def edit_blip(request: Request, radar_id: int, blip_id: int) -> HttpResponse:
    form = BlipForm.from_request(
        request, body=blips.get_own(request.user.actor, radar_id, blip_id).body
    )
    if form.is_bound:
        with form.catching():
            return _blip_done(
                request, blips.edit(request.user.actor, radar_id, blip_id, **form.values), "Saved."
            )
    return _show(request, radar_id, "radars/edit_blip.html", {}, form)


@require_POST
def delete_blip(request: Request, radar_id: int, blip_id: int) -> HttpResponse:
    blips.delete(request.user.actor, radar_id, blip_id)
    return done(request, reverse("radar", args=[radar_id]), "Blip deleted.")


@agent_view(Right.READ_MEMORY)
def copy_memory(request: Request, rights: Access, name: str) -> HttpResponse:
    memory = reading.get(rights.actor, rights.agent, name)
    form = CopyForm.from_request(request, body=f"**{memory.description}**\n\n{memory.body}")
    context = {
        "memory": memory,
        "back": agent_url("memory", rights.agent, name),
        "radars": radars.joined(rights.actor).prefetch_related("members"),
    }
    if form.is_bound:
        context["chosen"] = number(request.POST, "radar", 0)
        copy = {
            "radar_id": context["chosen"],
            "new_radar": form.values["name"],
            "body": form.values["body"],
        }
        with form.catching():
            blip = blips.copy_memory(rights.actor, rights.agent, name=name, **copy)
            return _blip_done(request, blip, f"Copied to {blip.radar}.")
    return show(
        request, "radars/copy.html", context, frame=memory_frame(request, rights, name), form=form
    )


def inbox(request: Request) -> HttpResponse:
    actor = request.user.actor
    if request.method == "POST":
        blips.mark_read(actor)
        notices.mark_read(actor)
        return done(request, reverse("inbox"), "Marked as read.")
    page = page_of(request, blips.mentions(actor), _PER_PAGE)
    context = {
        "invitations": grants.invitations(actor),
        "notices": notices.unread(actor),
        "page": page,
    }
    return show(request, "radars/inbox.html", context)


def _show(
    request: Request, radar_id: int, template: str, context: Context, form: Form | None = None
) -> HttpResponse:
    radar = radars.get(request.user.actor, radar_id)
    context |= {"radar": radar, "members": radar.members.order_by("username")}
    return show(request, template, context, form=form)


def _blip_done(request: Request, blip: Blip, message: str) -> HttpResponse:
    return done(
        request, reverse("blip", args=[blip.radar_id, blip.pk]), _confirmation(blip, message)
    )


def _confirmation(blip: Blip, message: str) -> str:
    """Add to the message those whom the blip mentions but could not notify."""
    missed = [f"@{name}" for name in blips.not_members(blip)]
    if not missed:
        return message
    names = text.shorten(", ".join(missed), _NAMES_CHARS)
    advice = "Once they are members, save the blip again."
    return f"{message} Not notified, because not on this radar: {names}. {advice}"
