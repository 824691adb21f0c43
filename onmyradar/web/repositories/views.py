"""The administrator's pages for repositories and their bindings."""

from django.db.models import Count, Q
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from onmyradar.briefs import bindings, freshness, linking
from onmyradar.repositories import repositories
from onmyradar.web.repositories.forms import (
    BindingForm,
    LinkForm,
    RepositoryChangeForm,
    RepositoryForm,
)
from onmyradar.web.shell.forms import Form, number
from onmyradar.web.shell.pages import Request, done, show


def index(request: Request) -> HttpResponse:
    form = RepositoryForm.from_request(request)
    if form.is_bound:
        with form.catching():
            repository = linking.add(request.user.actor, **form.values)
            return _done(request, repository.pk, f"Registered {repository}. A check is queued.")
    listed = repositories.registered(request.user.actor).annotate(
        brief_count=Count(
            "bindings", filter=Q(bindings__brief__agent__deleted_at=None), distinct=True
        ),
        agent_count=Count("links", filter=Q(links__agent__deleted_at=None), distinct=True),
    )
    context = {"repositories": listed, "agents": linking.linkable(request.user.actor)}
    return show(request, "repositories/index.html", context, form=form)


def detail(request: Request, repository_id: int) -> HttpResponse:
    form = RepositoryChangeForm.from_request(request)
    if form.is_bound:
        with form.catching():
            repositories.change(request.user.actor, repository_id, **form.values)
            return _done(request, repository_id, "Saved. A check is queued.")
    return _show(request, repository_id, form)


@require_POST
def link(request: Request, repository_id: int) -> HttpResponse:
    actor = request.user.actor
    form = LinkForm.from_request(request)
    with form.catching():
        if "unlink" in request.POST:
            return _done(
                request,
                repository_id,
                f"Unlinked {linking.unlink(actor, repository_id, **form.values)}.",
            )
        agent = linking.link(actor, repository_id, **form.values)
        return _done(request, repository_id, f"Linked {agent}. A check is queued.")
    return _show(request, repository_id, form)


@require_POST
def bind(request: Request, repository_id: int) -> HttpResponse:
    form = BindingForm.from_request(request)
    with form.catching():
        brief_id = number(request.POST, "brief", 0)
        brief = bindings.bind(
            request.user.actor, repository_id=repository_id, brief_id=brief_id, **form.values
        )
        return _done(request, repository_id, f"Bound {brief.name}. A check is queued.")
    return _show(request, repository_id, form)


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
    linking.remove(request.user.actor, repository_id)
    return done(
        request, reverse("repositories"), "Removed. Its briefs and memories are no longer checked."
    )


def _show(request: Request, repository_id: int, form: Form) -> HttpResponse:
    repository = repositories.get(request.user.actor, repository_id)
    briefs = bindings.bindable(request.user.actor)
    bound = briefs.filter(binding__repository=repository)
    states = [(brief, freshness.judge(brief.binding, is_latest=True)) for brief in bound]
    chosen = next((brief for brief in bound if str(brief.pk) == request.GET.get("brief")), None)
    context = {
        "repository": repository,
        "bound": states,
        "briefs": briefs,
        "chosen": str(chosen.pk) if chosen else request.POST.get("brief"),
        "paths": "\n".join(chosen.binding.paths) if chosen else request.POST.get("paths", ""),
        "linked": linking.linked(request.user.actor, repository),
        "agents": linking.linkable(request.user.actor).exclude(
            repository_link__repository=repository
        ),
    }
    return show(request, "repositories/detail.html", context, form=form)


def _done(request: Request, repository_id: int, message: str) -> HttpResponse:
    return done(request, reverse("repository", args=[repository_id]), message)
