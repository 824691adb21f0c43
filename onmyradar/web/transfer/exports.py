from django.http import HttpResponse
from django.utils.http import content_disposition_header

from onmyradar.agents.access import Access
from onmyradar.memories import reading
from onmyradar.transfer.exporter import exporting
from onmyradar.transfer.formats import index_file
from onmyradar.web.shell.agent_pages import agent_view, tab_frame
from onmyradar.web.shell.pages import Request, show


@agent_view()
def export(request: Request, rights: Access) -> HttpResponse:
    if "download" in request.GET:
        return download(exporting.export_agent(rights.actor, rights.agent), rights.agent.name)
    if rights.reads_memory:
        count = reading.live(rights.actor, rights.agent).count()
    else:
        count = 0
    context = {"count": count, "may_be_cut": count > index_file.SURE_TO_LOAD}
    return show(request, "transfer/export.html", context, frame=tab_frame(rights, "export"))


def download(exported: exporting.Export, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{name}.zip")
    return HttpResponse(
        exported.as_zip(), "application/zip", headers={"Content-Disposition": disposition}
    )
