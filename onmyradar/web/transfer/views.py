"""Imports an upload, with its preview and report."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import urlencode

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.core.refusals import Refusal
from onmyradar.transfer import layouts
from onmyradar.transfer.file_set import File, FileSet
from onmyradar.transfer.finding import from_upload
from onmyradar.transfer.importer import applying, planning, uploads
from onmyradar.transfer.importer.planning import Plan
from onmyradar.transfer.report import Outcome
from onmyradar.web.shell.forms import Form
from onmyradar.web.shell.pages import Context, Request, show
from onmyradar.web.transfer import forms

logger = logging.getLogger(__name__)


def upload(request: Request) -> HttpResponse:
    form = Form.from_request(request)
    if form.is_bound:
        with form.catching(Refusal):
            return preview_of(request, from_upload.find(_posted_files(request)))
    return show(request, "transfer/upload.html", _targets(request), form=form)


def preview_of(request: Request, found: list[FileSet]) -> HttpResponse:
    address = reverse("import-upload", args=[uploads.keep(request.user.actor, found)])
    return redirect(f"{address}?{urlencode({'agent': request.POST.get('agent', '')})}")


def preview_or_import(request: Request, upload_id: int) -> HttpResponseBase:
    actor = request.user.actor
    if reports := uploads.reports_of(actor, upload_id):
        return show(request, "transfer/import.html", {"reports": reports})
    if "preview" in request.POST:
        return redirect(f"{request.path}?{forms.for_another_preview(request.POST)}")
    return _stream(request, uploads.get(actor, upload_id), upload_id)


def import_at_once(request: Request, found: list[FileSet]) -> HttpResponseBase:
    return _stream(request, found, uploads.keep(request.user.actor, found))


def _stream(request: Request, found: list[FileSet], upload_id: int) -> HttpResponseBase:
    """Send the top of the page first, so that the person sees that the files are being read."""
    context = {"file_count": sum(len(each.files) for each in found), "is_running": True}
    page = show(request, "transfer/import.html", context)
    if request.htmx:
        return page
    end = render_to_string("transfer/import.html#end", request=request)
    chunks = chain([page.text], _outcome(request, found, upload_id), [end])
    return StreamingHttpResponse(chunks, headers={"X-Accel-Buffering": "no"})


def _outcome(request: Request, found: list[FileSet], upload_id: int) -> Iterator[str]:
    """Yield the result, or else the preview."""
    actor = request.user.actor
    form = Form()
    choices = forms.choices_in(request.POST or request.GET, len(found))
    plan = Plan(actor, [], [])
    template = "transfer/preview.html"
    try:
        with form.catching(Refusal):
            plan = planning.make(actor, found, choices)
            if request.POST and not plan.brings_nothing:
                _confirm(request, plan)
                uploads.finish(actor, upload_id, plan.reports)
                template = "transfer/result.html"
    except Exception:  # The status line has been sent, so the page itself has to say it.
        logger.exception("An import failed")
        form.refuse(Refusal("The server failed, and nothing was imported. Its log says why."))
    context = {
        "plan": plan,
        "reports": plan.reports,
        "choices": choices,
        "form": form,
        "upload_id": upload_id,
        "parts": forms.as_shown(plan, choices),
        "looked_for": layouts.LOOKED_FOR,
        "gone_count": plan.count(Outcome.GONE, Outcome.PRUNED),
        **_targets(request),
    }
    yield render_to_string(template, context, request)


def _confirm(request: Request, plan: Plan) -> None:
    """Apply the plan if the person has seen it, or if it can only add a new agent."""
    only_adds = "at_once" in request.POST and all(report.is_new_target for report in plan.reports)
    if not (plan.needs_an_answer or only_adds or request.POST.get("plan") == plan.key):
        raise Refusal(
            "Nothing has been imported yet, because the plan has changed. "
            "Check it, then press Import."
        )
    applying.apply(plan)


def _posted_files(request: Request) -> list[File]:
    in_folder = request.FILES.getlist("folder")
    paths = [file.name or "" for file in in_folder]
    with suppress(ValueError, TypeError, RecursionError):
        given = [str(path) for path in json.loads(request.POST.get("paths", ""))]
        paths = given if len(given) == len(paths) else paths
    files = [File(file.name or "", file.read()) for file in request.FILES.getlist("files")]
    return files + [File(path, file.read()) for path, file in zip(paths, in_folder, strict=True)]


def _targets(request: Request) -> Context:
    return {"targets": access.agents_for(request.user.actor, Right.EDIT_MEMORY, with_personal=True)}
