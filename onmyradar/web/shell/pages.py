"""Render pages, whole or in part.

A page is a frame (sidebar, header, list) around one pane, `#detail`. An HTMX request from the same
frame gets the pane alone.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject
from django_htmx.http import HttpResponseClientRedirect, push_url, trigger_client_event
from django_htmx.middleware import HtmxDetails

from onmyradar.accounts import notices, users
from onmyradar.accounts.models import User
from onmyradar.agents import access
from onmyradar.agents.models import PERSONAL_NAME, Agent
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.queries import compiled
from onmyradar.core.refusals import Behind, Refusal, Stale
from onmyradar.radars import blips
from onmyradar.review import changes
from onmyradar.sharing import grants
from onmyradar.transfer.local import local_folders
from onmyradar.web.shell.forms import Form

FILTERS = ("q", "type", "by", "fresh", "mark", "sort")

Context = dict[str, Any]


class Request(HttpRequest):
    user: User
    htmx: HtmxDetails


@dataclass(frozen=True)
class Frame:
    template: str = "layouts/page.html"
    key: str = ""  # Tells apart frames with one template.
    context: Context = field(default_factory=dict)
    whole_page_context: Callable[[], Context] = dict  # What the pane alone does not need.


def acting(request: Request) -> Actor:
    """Return the person's actor, which overrides the credential guard if the form says so."""
    actor = request.user.actor
    if "keep_credential" in request.POST:
        return actor.keeping_credentials()
    return actor


def show(
    request: Request,
    template: str,
    context: Context,
    *,
    frame: Frame | None = None,
    form: Form | None = None,
) -> HttpResponse:
    frame = frame or Frame(key=template)
    form = form or Form()
    frame_id = f"{frame.template}:{frame.key}"
    shared = {
        "frame_id": frame_id,
        "keep": kept_filters(request),
        "form": form,
        "values": form.values,
    }
    context = frame.context | shared | context
    status = _status(form.refusal)
    if not request.htmx:
        context = {"layout": frame.template, **frame.whole_page_context(), **context}
        return render(request, template, context, status=status)
    if request.method == "GET" and request.headers.get("X-Frame") != frame_id:
        return HttpResponseClientRedirect(request.get_full_path())
    response = render(request, template, context | {"layout": "layouts/pane.html"}, status=status)
    is_same_page = request.htmx.current_url_abs_path == request.get_full_path()
    stays = request.method == "POST" or is_same_page or context.get("dialog")
    if stays:
        return push_url(response, False)
    return response


def done(request: Request, url: str, message: str) -> HttpResponse:
    """Confirm an action, and load a whole page."""
    messages.success(request, message)
    if request.htmx:
        return HttpResponseClientRedirect(url)
    return redirect(url)


def done_in_pane(
    request: Request, url: str, message: str, *, undo: Context | None = None
) -> HttpResponse:
    """Confirm an action, swap the pane, and have the list refresh itself where it stands."""
    messages.success(request, message, extra_tags=json.dumps(undo) if undo else "")
    filters = kept_filters(request)
    url += filters.replace("?", "&") if "?" in url else filters
    if not request.htmx:
        return redirect(url)
    # The result takes the form's place in the history, since the form's address may be dead now.
    location = {
        "path": url,
        "source": "#detail",
        "target": "#detail",
        "push": "false",
        "replace": "true",
    }
    return trigger_client_event(
        HttpResponse(headers={"HX-Location": json.dumps(location)}), "changed"
    )


def kept_filters(request: HttpRequest) -> str:
    kept = QueryDict(mutable=True)
    kept.update({name: request.GET[name] for name in FILTERS if request.GET.get(name)})
    return f"?{kept.urlencode()}" if kept else ""


def absolute(request: HttpRequest, path: str) -> str:
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    return request.build_absolute_uri(path)


def sidebar(request: HttpRequest) -> Context:
    """Give templates the sidebar's context. Its queries run only if a template shows them."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {"limits": limits}
    actor = user.actor
    return {
        "limits": limits,
        "sidebar_agents": SimpleLazyObject(partial(_listed_agents, actor)),
        "usernames": partial(users.active_usernames, actor),
        "personal_name": PERSONAL_NAME,
        "inbox_count": lambda: len(_in_inbox(actor)),
        "to_review": SimpleLazyObject(partial(changes.counts, actor)),
        "has_local_folders": partial(local_folders.is_on, actor),
    }


@compiled
def _listed_agents(actor: Actor) -> QuerySet[Agent]:
    return access.listed(actor, with_personal=True)


@compiled
def _in_inbox(actor: Actor) -> QuerySet[Any, Any]:
    waiting = (
        grants.invitations(actor),
        blips.mentions(actor).filter(is_read=False),
        notices.unread(actor),
    )
    first, *others = (items.order_by().values_list("pk") for items in waiting)
    return first.union(*others, all=True)


def page_of(request: HttpRequest, items: Any, size: int) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))


def _status(refusal: Refusal | None) -> int:
    if refusal is None:
        return 200
    if isinstance(refusal, Stale | Behind):
        return 409
    return 422
