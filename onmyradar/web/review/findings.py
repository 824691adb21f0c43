"""The Review tab's Health page, and the merge editor."""

from datetime import timedelta

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents.access import Access, Right
from onmyradar.core import clock, limits, text
from onmyradar.core.refusals import Invalid, Refusal
from onmyradar.core.revisions import Version
from onmyradar.memories import bulk, expiry, reading, suspicion, trusting
from onmyradar.memories.models import Memory, MemoryType
from onmyradar.review import health, merging, remedies
from onmyradar.review.health import Finding, Kind
from onmyradar.web.memories import actions
from onmyradar.web.review.forms import MergeForm
from onmyradar.web.shell.agent_pages import agent_url, agent_view, tab_frame
from onmyradar.web.shell.forms import number, posted
from onmyradar.web.shell.pages import Context, Request, done_in_pane, show

_SHOWN_OF_EACH = 8
_SUGGESTED_EXTENSION = timedelta(days=30)
_SECTIONS = {
    Kind.SUSPECT: (
        "Suspect memories",
        "They read like orders. Clear a mark if the text is safe; Dismiss keeps it.",
    ),
    Kind.EXPIRED: (
        "Expired",
        "Their last day is over, so loads and hooks leave them out. Empty the date to keep one.",
    ),
    Kind.DUPLICATE: (
        "Near-duplicates",
        "Each pair seems to say the same. A merge keeps links to both working.",
    ),
    Kind.STALE_BRIEF: ("Stale briefs", "The code that they cover has moved on."),
    Kind.MISSING_FILE: (
        "Missing files",
        "They name a file or folder that has left the repository.",
    ),
    Kind.CODE_CHANGED: (
        "Changed code",
        "They cite an identifier that has left the code, or a value that it no longer has.",
    ),
    Kind.FROM_BRANCH: (
        "From branches that were not merged",
        f"What they cite has not arrived within {limits.UNMERGED_DAYS} days.",
    ),
    Kind.BROKEN_LINK: ("Broken links", "They link to memories that do not exist."),
    Kind.OVER_BUDGET: ("Outside the default budget", "Sessions find these only by searching."),
    Kind.UNUSED: (
        f"Not recalled for {limits.UNUSED_DAYS} days",
        "No agent has opened, changed or been given these.",
    ),
    Kind.NO_WHEN: (
        "Without “Needed when”",
        "Hooks find these by their text alone. The tidy prompt has an agent fill it in.",
    ),
}


@agent_view()
def page(request: Request, rights: Access) -> HttpResponse:
    sections: list[Context] = [
        {
            "kind": kind,
            "title": _SECTIONS[kind][0],
            "advice": _SECTIONS[kind][1],
            "count": len(found),
            "tokens": " ".join(finding.token for finding in found),
            "moved_mentions": [pk for finding in found for pk in finding.moved_mentions],
            "shown": found if request.GET.get("all") == kind else found[:_SHOWN_OF_EACH],
            "may_delete": rights.edits_memory and kind in remedies.MENDED_BY_DELETING,
            "may_dismiss": rights.allows(health.RIGHT_TO_DISMISS[kind]),
            "list_url": agent_url(
                "briefs" if kind == Kind.STALE_BRIEF else "memories", rights.agent
            ),
        }
        for kind, found in health.findings(rights.actor, rights.agent).items()
        if found
    ]
    for section in sections:
        section["shown"] = _with_texts(rights, section["kind"], section["shown"])
    context = {
        "sections": sections,
        "today": expiry.today(),
        "suggested_day": str(clock.today() + _SUGGESTED_EXTENSION),
        "health_count": sum(section["count"] for section in sections),
        "has_dismissed": rights.edits_memory and health.has_dismissed(rights.agent),
        "names": reading.memories_in(rights.agent).order_by("name").values_list("name", flat=True),
    }
    return show(request, "review/health.html", context, frame=tab_frame(rights, "review"))


@agent_view()
def count(request: Request, rights: Access) -> HttpResponse:
    """Count the findings for the Health tab's badge, so that other pages need not wait for it."""
    total = sum(map(len, health.findings(rights.actor, rights.agent).values()))
    return HttpResponse(f"{total:,}")


@require_POST
@agent_view()
def dismiss(request: Request, rights: Access) -> HttpResponse:
    if "undo" in request.POST:
        health.show_dismissed(rights.actor, rights.agent)
        return _back(request, rights, "Dismissed findings are back.")
    dismissed = health.dismiss(
        rights.actor, rights.agent, kind=_kind(request), tokens=_tokens(request)
    )
    return _back(
        request,
        rights,
        f"Dismissed {text.counted(dismissed, 'finding')}, for as long as nothing changes.",
    )


@require_POST
@agent_view(Right.EDIT_MEMORY)
def delete(request: Request, rights: Access) -> HttpResponse:
    tokens = _tokens(request)
    deleted = remedies.delete(rights.actor, rights.agent, kind=_kind(request), tokens=tokens)
    message = f"Deleted {deleted[0] if len(deleted) == 1 else f'{len(deleted):,} memories'}."
    if left := len(tokens) - len(deleted):
        message += f" Left {left:,} that had changed since the page was made."
    return _back(
        request, rights, message, bulk.receipt_of_deletion([memory.pk for memory in deleted])
    )


@require_POST
@agent_view(Right.CURATE)
def clear_mark(request: Request, rights: Access) -> HttpResponse:
    name = remedies.clear_mark(rights.actor, rights.agent, **posted(request, "token"))
    return _back(request, rights, f"{name} is no longer marked suspect.")


@require_POST
@agent_view(Right.EDIT_MEMORY)
def extend(request: Request, rights: Access) -> HttpResponse:
    memory = remedies.extend(rights.actor, rights.agent, **posted(request, "token", "until"))
    message = f"{memory} no longer expires."
    if memory.until:
        message = f"{memory} now holds until {memory.until}."
    return _back(request, rights, message, bulk.receipt_of_rewrite([memory]))


@require_POST
@agent_view(Right.EDIT_MEMORY)
def keep_one(request: Request, rights: Access) -> HttpResponse:
    token, _, name = request.POST.get("keep", "").partition(" ")
    loser = remedies.keep_one(rights.actor, rights.agent, token=token, name=name)
    return _back(
        request, rights, f"Kept {name}, and deleted {loser}.", bulk.receipt_of_deletion([loser.pk])
    )


@require_POST
@agent_view(Right.EDIT_MEMORY)
def relink(request: Request, rights: Access) -> HttpResponse:
    to = None if "remove" in request.POST else request.POST.get("to", "")
    memory = remedies.relink(rights.actor, rights.agent, to=to, **posted(request, "token", "key"))
    message = f"{'Removed' if to is None else 'Repointed'} the link in {memory}."
    return _back(request, rights, message, bulk.receipt_of_rewrite([memory]))


@require_POST
@agent_view(Right.CURATE)
def clear_suspect(request: Request, rights: Access, name: str) -> HttpResponse:
    trusting.clear_suspect(
        rights.actor,
        rights.agent,
        name=name,
        revision=number(request.POST, "revision"),
        **posted(request, "identity"),
    )
    return done_in_pane(
        request, agent_url("memory", rights.agent, name), f"{name} is no longer marked suspect."
    )


@agent_view(Right.EDIT_MEMORY)
def merge(request: Request, rights: Access, name: str, other: str) -> HttpResponse:
    pair = [reading.get(rights.actor, rights.agent, each) for each in (name, other)]
    form = MergeForm.from_request(request, **_joined(*pair))
    if form.is_bound:
        bases = {memory.name: _shown(request, memory.name) for memory in pair}
        with form.catching(Refusal):
            merged = merging.merge(rights.actor, rights.agent, bases=bases, **form.values)
            message = f"Merged into {merged.name}. The other is in Recently deleted."
            return done_in_pane(request, agent_url("review-health", rights.agent), message)
    context = {"pair": pair, "types": MemoryType.choices}
    return show(request, "review/merge.html", context, frame=tab_frame(rights, "review"), form=form)


def _with_texts(
    rights: Access, kind: Kind, found: list[Finding]
) -> list[tuple[Finding, list[tuple[str, str]]]]:
    """Add each memory's text to a finding whose remedy depends on what the memory says."""
    texts: dict[str, str] = {}
    if kind in (Kind.SUSPECT, Kind.DUPLICATE):
        memories = reading.memories_in(rights.agent).filter(
            name__in=[name for finding in found for name in finding.names]
        )
        for name, *fields in memories.values_list("name", "description", "when", "body"):
            texts[name] = suspicion.revealed("\n".join(filter(None, fields)))
    return [
        (finding, [(name, texts[name]) for name in finding.names if name in texts])
        for finding in found
    ]


def _kind(request: Request) -> Kind:
    if request.POST.get("kind") not in list(Kind):
        raise Invalid("Choose a finding.")
    return Kind(request.POST["kind"])


def _tokens(request: Request) -> set[str]:
    """Return the findings that the pressed button names, or else the ticked ones."""
    return set(request.POST.get("findings", "").split() or request.POST.getlist("ticked"))


def _back(
    request: Request, rights: Access, message: str, receipt: bulk.Receipt | None = None
) -> HttpResponse:
    """Return to Health with a confirmation, and an Undo button if there is a receipt."""
    undo = actions.undo_of(rights, receipt) if receipt else None
    if request.POST.get("all") in list(Kind):
        opened = f"?all={request.POST['all']}"
    else:
        opened = ""
    return done_in_pane(
        request, agent_url("review-health", rights.agent) + opened, message, undo=undo
    )


def _shown(request: Request, name: str) -> Version:
    """Return the version of the named memory that the posted form showed."""
    return Version(number(request.POST, f"base-{name}"), request.POST.get(f"identity-{name}", ""))


def _joined(first: Memory, second: Memory) -> dict[str, str]:
    """Put both texts one after the other, as a start for the person who merges them."""
    body = "\n\n".join(
        filter(None, dict.fromkeys([first.body.strip("\n"), second.body.strip("\n")]))
    )
    phrases = list(dict.fromkeys(first.when_list + second.when_list))
    return {
        "winner": first.name,
        "type": first.type,
        "description": first.description,
        "when": "\n".join(phrases),
        "body": body,
    }
