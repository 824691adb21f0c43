"""The Prompt tab."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents import prompts
from onmyradar.agents.access import Access, Right
from onmyradar.core.revisions import Revisioned
from onmyradar.sharing import updates
from onmyradar.web.documents import editing
from onmyradar.web.documents.editing import Document
from onmyradar.web.documents.forms import BodyForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame, with_chips
from onmyradar.web.shell.pages import Request, done, show


@agent_view()
def read(request: Request, rights: Access) -> HttpResponse:
    document = _document(rights)
    context = {
        "document": document,
        "newer": _newer(rights, document.current),
        "html": with_chips(rights, document.current.body),
    }
    return show(request, "agents/prompt.html", context, frame=document.frame)


@agent_view(Right.EDIT_PROMPT)
def edit(request: Request, rights: Access) -> HttpResponse:
    prompts.require_editable(rights)
    return editing.edit(request, _document(rights), BodyForm, "documents/editor.html")


@agent_view()
def history(request: Request, rights: Access) -> HttpResponse:
    return editing.history(request, _document(rights))


@require_POST
@agent_view(Right.OWN)
def lock(request: Request, rights: Access) -> HttpResponse:
    locked = request.POST.get("locked") == "1"
    prompts.set_locked(rights.actor, rights.agent, locked=locked)
    if locked:
        message = "Locked. Only you can edit the prompt, and no agent can write a brief."
    else:
        message = "Unlocked."
    return done(request, agent_url("prompt", rights.agent), message)


def _newer(rights: Access, prompt: Revisioned) -> int | None:
    """Return the prompt's latest revision, if the person's frozen share runs an older one."""
    newer = updates.newer_than(rights.actor, rights.agent, prompt)
    return newer.latest.revision if newer else None


def _document(rights: Access) -> Document:
    prompt = prompts.get(rights.actor, rights.agent)
    editable = prompts.may_edit(rights) and not _newer(rights, prompt)
    return Document(prompt, "Prompt", tab_frame(rights, "prompt"), editable, share=rights)
