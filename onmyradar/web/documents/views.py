from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents import documents
from onmyradar.agents.access import Access
from onmyradar.core import kinds, text
from onmyradar.core.markdown.render import render
from onmyradar.web.documents import editing
from onmyradar.web.shell.agent_pages import agent_view, with_chips
from onmyradar.web.shell.pages import Frame, Request


@agent_view()
def history(request: Request, rights: Access, noun: str, document_id: int) -> HttpResponse:
    """Show the history of a kind of document that has no page of its own."""
    current = documents.get(rights.actor, rights.agent, noun=noun, document_id=document_id)
    editable = kinds.kind_of(current).may_edit(rights, current)
    frame = Frame(key=noun, context={"rights": rights, "agent": rights.agent})
    return editing.history(request, editing.Document(current, str(current), frame, editable))


@require_POST
@agent_view()
def preview(request: Request, rights: Access) -> HttpResponse:
    return HttpResponse(with_chips(rights, text.clean_body(request.POST.get("body", ""))))


@require_POST
def plain_preview(request: Request) -> HttpResponse:
    """Preview text that belongs to no agent, and so has no chips."""
    return HttpResponse(render(text.clean_body(request.POST.get("body", ""))))
