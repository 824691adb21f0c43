"""Importing by upload, with its preview and report."""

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
from onmyradar.transfer import project_layout
from onmyradar.transfer.importer import batch, uploads
from onmyradar.transfer.importer.batch import Batch
from onmyradar.transfer.source import Source, SourceFile
from onmyradar.web.shell.forms import Form
from onmyradar.web.shell.pages import Context, Request, show
from onmyradar.web.transfer import forms

logger = logging.getLogger(__name__)


def upload(request: Request) -> HttpResponse:
    form = Form.of(request)
    if form.is_bound:
        with form.catching(Refusal):
            return preview_of(request, uploads.read(_posted_files(request)))
    return show(request, "transfer/upload.html", _targets(request), form=form)


def preview_of(request: Request, source: Source) -> HttpResponse:
    address = reverse("import-upload", args=[uploads.keep(request.user.actor, source)])
    return redirect(f"{address}?{urlencode({'agent': request.POST.get('agent', '')})}")


def preview_or_import(request: Request, upload_id: int) -> HttpResponseBase:
    actor = request.user.actor
    if reports := uploads.reports_of(actor, upload_id):
        return show(request, "transfer/import.html", {"reports": reports})
    if "preview" in request.POST:
        return redirect(f"{request.path}?{forms.for_another_preview(request.POST)}")
    return stream(request, *uploads.sources_in(actor, upload_id), upload_id=upload_id)


def stream(request: Request, *sources: Source, upload_id: int = 0) -> HttpResponseBase:
    """Sends the page as the import goes, so the bar moves without a script or a second connection."""
    actor = request.user.actor
    is_preview = request.method != "POST"
    job = Batch(actor, batch.parts_in_upload(actor, sources), dry_run=is_preview)
    forms.apply(request.GET if is_preview else request.POST, job)
    page = show(request, "transfer/import.html", {"job": job})
    if request.htmx:
        return page
    upload_id = upload_id or uploads.keep(actor, *sources)  # Its address is that of the result.
    end = render_to_string("transfer/import.html#end", request=request)
    chunks = chain([page.text], _running(request, job, upload_id), [end])
    return StreamingHttpResponse(chunks, headers={"X-Accel-Buffering": "no"})


def _running(request: Request, job: Batch, upload_id: int) -> Iterator[str]:
    form = Form()
    is_done = False
    try:
        with form.catching(Refusal):
            for done, total in job.steps():
                yield render_to_string("transfer/import.html#progress", {"done": done, "total": total})
            if is_done := not (job.dry_run or job.has_questions or job.brings_nothing):
                uploads.finish(request.user.actor, upload_id, job.reports)
    except Exception:  # The status line has been sent, so the page itself has to say it.
        logger.exception("An import failed")
        form.refuse(Refusal("The server failed, and nothing was imported. Its log says why."))
    context = {"job": job, "reports": job.reports, "form": form, "upload_id": upload_id, **_targets(request)}
    context |= {"parts": forms.as_shown(job), "looked_for": project_layout.LOOKED_FOR}
    yield render_to_string("transfer/result.html" if is_done else "transfer/preview.html", context, request)


def _posted_files(request: Request) -> list[SourceFile]:
    in_folder = request.FILES.getlist("folder")
    paths = [file.name or "" for file in in_folder]
    with suppress(ValueError, TypeError, RecursionError):
        given = [str(path) for path in json.loads(request.POST.get("paths", ""))]
        paths = given if len(given) == len(paths) else paths
    files = [SourceFile(file.name or "", file.read()) for file in request.FILES.getlist("files")]
    return files + [SourceFile(path, file.read()) for path, file in zip(paths, in_folder, strict=True)]


def _targets(request: Request) -> Context:
    return {"targets": access.agents_for(request.user.actor, Right.EDIT_MEMORY, with_personal=True)}
