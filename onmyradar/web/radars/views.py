"""Radars and blips, copying a memory to one, and the inbox."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.core import text
from onmyradar.core.markdown.render import render
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.memories import reading
from onmyradar.radars import blips, radars
from onmyradar.radars.models import Blip
from onmyradar.sharing import grants
from onmyradar.web.memories.listing import memory_frame
from onmyradar.web.shell.agent_pages import agent_view
from onmyradar.web.shell.pages import Context, Request, done, number, posted, show
from onmyradar.web.shell.tags import agent_url

_PER_PAGE = 20
_NAMES_CHARS = 200


def index(request: Request) -> HttpResponse:
    actor, refusal = request.user.actor, None
    if request.method == "POST":
        try:
            radar = radars.create(actor, **posted(request, "name"))
            return done(request, reverse("radar-members", args=[radar.pk]), f"Created {radar}. Now add its members.")
        except Invalid as invalid:
            refusal = invalid
    context = {"radars": radars.joined(actor).prefetch_related("members")}
    return show(request, "radars/index.html", context, refusal=refusal)


def feed(request: Request, radar_id: int) -> HttpResponse:
    actor, refusal = request.user.actor, None
    if request.method == "POST":
        try:
            blip = blips.post(actor, radar_id, **posted(request, "body"))
            return done(request, reverse("radar", args=[radar_id]), _confirmation(blip, "Posted."))
        except Invalid as invalid:
            refusal = invalid
    page = Paginator(blips.feed(actor, radar_id, query=request.GET.get("q", "")), _PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {
        "page": page,
        "blips": [(blip, render(blip.body)) for blip in page],
        "tags": blips.common_tags(actor, radar_id),
    }
    return _show(request, radar_id, "radars/feed.html", context, refusal)


def members(request: Request, radar_id: int) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        try:
            member = radars.add_member(request.user.actor, radar_id, **posted(request, "username"))
            return done(request, request.path, f"Added {member}.")
        except Invalid as invalid:
            refusal = invalid
    return _show(request, radar_id, "radars/members.html", {}, refusal)


@require_POST
def rename(request: Request, radar_id: int) -> HttpResponse:
    try:
        radar = radars.rename(request.user.actor, radar_id, **posted(request, "name"))
    except Invalid as refusal:
        return _show(request, radar_id, "radars/members.html", {}, refusal)
    return done(request, reverse("radar-members", args=[radar_id]), f"Renamed to {radar}.")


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
    return _show(request, radar_id, "radars/one_blip.html", {"blip": blip, "html": render(blip.body)})


def edit_blip(request: Request, radar_id: int, blip_id: int) -> HttpResponse:
    actor = request.user.actor
    if request.method != "POST":
        return _show(request, radar_id, "radars/edit_blip.html", {"values": blips.own(actor, radar_id, blip_id)})
    try:
        return _blip_done(request, blips.edit(actor, radar_id, blip_id, **posted(request, "body")), "Saved.")
    except Invalid as refusal:
        return _show(request, radar_id, "radars/edit_blip.html", {"values": request.POST}, refusal)


@require_POST
def delete_blip(request: Request, radar_id: int, blip_id: int) -> HttpResponse:
    blips.delete(request.user.actor, radar_id, blip_id)
    return done(request, reverse("radar", args=[radar_id]), "Blip deleted.")


@agent_view(Right.READ_MEMORY)
def copy_memory(request: Request, rights: Access, name: str) -> HttpResponse:
    memory, refusal = reading.get(rights.actor, rights.agent, name), None
    values: Context = {"body": f"**{memory.description}**\n\n{memory.body}"}
    if request.method == "POST":
        values = posted(request, "body", "name") | {"radar": number(request.POST, "radar", 0)}
        try:
            if request.POST.get("identity") not in (None, memory.identity):
                raise Invalid(f"Text may have been redacted from {name} since you opened it. Check yours, then post.")
            target = {"radar_id": values["radar"], "new_radar": values["name"]}
            blip = blips.copy_memory(rights.actor, rights.agent, name=name, body=values["body"], **target)
            return _blip_done(request, blip, f"Copied to {blip.radar}.")
        except Invalid as invalid:
            refusal = invalid
    context = {"memory": memory, "values": values, "back": agent_url("memory", rights.agent, name)}
    context["radars"] = radars.joined(rights.actor).prefetch_related("members")
    return show(request, "radars/copy.html", context, frame=memory_frame(request, rights, name), refusal=refusal)


def inbox(request: Request) -> HttpResponse:
    actor = request.user.actor
    if request.method == "POST":
        blips.mark_read(actor)
        return done(request, reverse("inbox"), "Marked as read.")
    page = Paginator(blips.mentions(actor), _PER_PAGE).get_page(request.GET.get("page"))
    return show(request, "radars/inbox.html", {"invitations": grants.invitations(actor), "page": page})


def _show(
    request: Request, radar_id: int, template: str, context: Context, refusal: Refusal | None = None
) -> HttpResponse:
    radar = radars.get(request.user.actor, radar_id)
    return show(
        request, template, {"radar": radar, "members": radar.members.order_by("username"), **context}, refusal=refusal
    )


def _blip_done(request: Request, blip: Blip, message: str) -> HttpResponse:
    return done(request, reverse("blip", args=[blip.radar_id, blip.pk]), _confirmation(blip, message))


def _confirmation(blip: Blip, message: str) -> str:
    missed = [f"@{name}" for name in blips.not_members(blip)]
    if not missed:
        return message
    names = text.shorten(", ".join(missed), _NAMES_CHARS)
    return f"{message} Not notified, because not on this radar: {names}. Once they are members, save the blip again."
