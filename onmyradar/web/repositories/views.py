"""The administrator's pages for repositories and their bindings."""

from django.db.models import Count
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.briefs import bindings, freshness
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.repositories import repositories
from onmyradar.web.shell.pages import Request, done, number, posted, show


def index(request: Request) -> HttpResponse:
    actor, refusal = request.user.actor, None
    if request.method == "POST":
        try:
            repository = repositories.register(actor, **posted(request, "location", "branch"))
            return _done(request, repository.pk, f"Registered {repository}. Its first check is queued.")
        except Invalid as invalid:
            refusal = invalid
    listed = repositories.registered(actor).annotate(brief_count=Count("bindings"))
    return show(request, "repositories/index.html", {"repositories": listed}, refusal=refusal)


def detail(request: Request, repository_id: int) -> HttpResponse:
    if request.method != "POST":
        return _show(request, repository_id)
    try:
        repositories.change(request.user.actor, repository_id, **posted(request, "location", "branch"))
    except Invalid as refusal:
        return _show(request, repository_id, refusal)
    return _done(request, repository_id, "Saved. A check is queued.")


@require_POST
def bind(request: Request, repository_id: int) -> HttpResponse:
    try:
        brief_id = number(request.POST, "brief", 0)
        brief = bindings.bind(
            request.user.actor, repository_id=repository_id, brief_id=brief_id, **posted(request, "paths")
        )
    except Invalid as refusal:
        return _show(request, repository_id, refusal)
    return _done(request, repository_id, f"Bound {brief.name}. A check is queued.")


@require_POST
def unbind(request: Request, repository_id: int, brief_id: int) -> HttpResponse:
    bindings.unbind(request.user.actor, repository_id=repository_id, brief_id=brief_id)
    return _done(request, repository_id, "Unbound.")


@require_POST
def check(request: Request, repository_id: int) -> HttpResponse:
    repositories.check_now(request.user.actor, repository_id)
    return _done(request, repository_id, "A check is queued.")


@require_POST
def remove(request: Request, repository_id: int) -> HttpResponse:
    repositories.remove(request.user.actor, repository_id)
    return done(request, reverse("repositories"), "Removed. Its briefs are no longer checked.")


def _show(request: Request, repository_id: int, refusal: Refusal | None = None) -> HttpResponse:
    repository = repositories.get(request.user.actor, repository_id)
    briefs = bindings.bindable(request.user.actor)
    bound = [
        (brief, freshness.of(brief.binding, is_latest=True)) for brief in briefs.filter(binding__repository=repository)
    ]
    context = {"repository": repository, "bound": bound, "briefs": briefs}
    return show(request, "repositories/detail.html", context, refusal=refusal)


def _done(request: Request, repository_id: int, message: str) -> HttpResponse:
    return done(request, reverse("repository", args=[repository_id]), message)
