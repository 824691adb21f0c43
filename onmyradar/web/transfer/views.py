"""Importing by upload, with its preview and report, and exporting."""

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
from django.utils.http import content_disposition_header, urlencode

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.core.refusals import Refusal
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.importer import uploads
from onmyradar.transfer.importer.importing import Import
from onmyradar.transfer.source import Source, SourceFile
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.forms import Form
from onmyradar.web.shell.pages import Context, Request, show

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
    is_preview = request.method != "POST"
    if report := uploads.report_of(actor, upload_id):
        return show(request, "transfer/import.html", {"report": report})
    address = (request.GET if is_preview else request.POST).get("agent", "").strip()
    return stream(request, Import(actor, uploads.get(actor, upload_id), address, dry_run=is_preview), upload_id)


def stream(request: Request, job: Import, upload_id: int = 0) -> HttpResponseBase:
    """Sends the page as the import goes, so the bar moves without a script or a second connection."""
    page = show(request, "transfer/import.html", {"job": job})
    if request.htmx:
        return page
    upload_id = upload_id or uploads.keep(request.user.actor, job.source)  # Its address is that of the result.
    end = render_to_string("transfer/import.html#end", request=request)
    chunks = chain([page.text], _running(request, job, upload_id), [end])
    return StreamingHttpResponse(chunks, headers={"X-Accel-Buffering": "no"})


def _running(request: Request, job: Import, upload_id: int) -> Iterator[str]:
    form = Form()
    try:
        with form.catching(Refusal):
            for done, total in job.steps():
                yield render_to_string("transfer/import.html#progress", {"done": done, "total": total})
            if not job.dry_run:
                uploads.finish(request.user.actor, upload_id, job.report)
    except Exception:  # The status line has been sent, so the page itself has to say it.
        logger.exception("An import failed")
        form.refuse(Refusal("The server failed, and nothing was imported. Its log says why."))
    context = {"job": job, "report": job.report, "form": form, "upload_id": upload_id, **_targets(request)}
    yield render_to_string("transfer/import.html#outcome", context, request)


@agent_view()
def export(request: Request, rights: Access) -> HttpResponse:
    exported = exporting.of_agent(rights.actor, rights.agent)
    if "download" not in request.GET:
        return show(request, "transfer/export.html", {"export": exported}, frame=tab_frame(rights, "export"))
    return download(exported, rights.agent.name)


def download(exported: exporting.Export, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{name}.zip")
    return HttpResponse(exported.as_zip(), "application/zip", headers={"Content-Disposition": disposition})


def _posted_files(request: Request) -> list[SourceFile]:
    in_folder = request.FILES.getlist("folder")
    paths = [file.name or "" for file in in_folder]
    with suppress(ValueError, TypeError, RecursionError):
        given = [str(path) for path in json.loads(request.POST.get("paths", ""))]
        paths = given if len(given) == len(paths) else paths
    files = [SourceFile(file.name or "", file.read()) for file in request.FILES.getlist("files")]
    return files + [SourceFile(path, file.read()) for path, file in zip(paths, in_folder, strict=True)]


def _targets(request: Request) -> Context:
    return {"targets": access.agents_for(request.user.actor, Right.EDIT_MEMORY)}
