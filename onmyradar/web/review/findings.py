"""The Review tab's Health page, and the merge editor."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.core.revisions import Version
from onmyradar.memories import reading, writing
from onmyradar.memories.models import Memory, MemoryType
from onmyradar.review import health, merging
from onmyradar.review.health import Kind
from onmyradar.web.review.forms import MergeForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import number, posted
from onmyradar.web.shell.pages import Request, done_in_pane, show

_SHOWN_OF_EACH = 8
_SECTIONS = {
    Kind.SUSPECT: ("Suspect memories", "They read like orders to an agent. Delete or edit each, or clear its mark."),
    Kind.DUPLICATE: ("Near-duplicates", "Each pair seems to say the same. A merge keeps links to both working."),
    Kind.STALE_BRIEF: ("Stale briefs", "The code that they cover has moved on."),
    Kind.MISSING_FILE: ("Missing files", "They name a file or folder that has left the repository."),
    Kind.BROKEN_LINK: ("Broken links", "They link to memories that do not exist."),
    Kind.OVER_BUDGET: ("Outside the default budget", "Sessions find these only by searching."),
    Kind.UNUSED: (f"Not recalled for {limits.UNUSED_DAYS} days", "No agent has opened or changed these."),
}


@agent_view()
def page(request: Request, rights: Access) -> HttpResponse:
    sections = [
        {
            "kind": kind,
            "title": _SECTIONS[kind][0],
            "advice": _SECTIONS[kind][1],
            "count": len(found),
            "tokens": " ".join(finding.token for finding in found),
            "moved_mentions": [pk for finding in found for pk in finding.moved_mentions],
            "shown": found if request.GET.get("all") == kind else found[:_SHOWN_OF_EACH],
            "may_dismiss": rights.allows(health.RIGHT_TO_DISMISS[kind]),
            "list_url": agent_url("briefs" if kind == Kind.STALE_BRIEF else "memories", rights.agent),
        }
        for kind, found in health.findings(rights.actor, rights.agent).items()
        if found
    ]
    context = {"sections": sections, "has_dismissed": rights.edits_memory and health.has_dismissed(rights.agent)}
    return show(request, "review/health.html", context, frame=tab_frame(rights, "review"))


@require_POST
@agent_view()
def dismiss(request: Request, rights: Access) -> HttpResponse:
    url = agent_url("review-health", rights.agent)
    kind = request.POST.get("kind")
    if "undo" in request.POST:
        health.show_dismissed(rights.actor, rights.agent)
        return done_in_pane(request, url, "Dismissed findings are back.")
    if kind not in list(Kind):
        raise Invalid("Choose a finding to dismiss.")
    tokens = set(request.POST.get("findings", "").split())
    count = health.dismiss(rights.actor, rights.agent, kind=Kind(kind), tokens=tokens)
    return done_in_pane(request, url, f"Dismissed {text.counted(count, 'finding')}, for as long as nothing changes.")


@require_POST
@agent_view(Right.CURATE)
def clear_suspect(request: Request, rights: Access, name: str) -> HttpResponse:
    writing.clear_suspect(
        rights.actor, rights.agent, name=name, revision=number(request.POST, "revision"), **posted(request, "identity")
    )
    return done_in_pane(request, agent_url("memory", rights.agent, name), f"{name} is no longer marked suspect.")


@agent_view(Right.EDIT_MEMORY)
def merge(request: Request, rights: Access, name: str, other: str) -> HttpResponse:
    pair = [reading.get(rights.actor, rights.agent, each) for each in (name, other)]
    form = MergeForm.of(request, **_joined(*pair))
    if form.is_bound:
        bases = {memory.name: _shown(request, memory.name) for memory in pair}
        with form.catching(Refusal):
            merged = merging.merge(rights.actor, rights.agent, bases=bases, **form.values)
            message = f"Merged into {merged.name}. The other is in Recently deleted."
            return done_in_pane(request, agent_url("review-health", rights.agent), message)
    context = {"pair": pair, "types": MemoryType.choices}
    return show(request, "review/merge.html", context, frame=tab_frame(rights, "review"), form=form)


def _shown(request: Request, name: str) -> Version:
    return Version(number(request.POST, f"base-{name}"), request.POST.get(f"identity-{name}", ""))


def _joined(first: Memory, second: Memory) -> dict[str, str]:
    """A start for the person: both texts, one after the other."""
    body = "\n\n".join(filter(None, dict.fromkeys([first.body.strip("\n"), second.body.strip("\n")])))
    return {"winner": first.name, "type": first.type, "description": first.description, "body": body}
