"""Actions on one memory or several, and their Undo."""

from django.core import signing
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from onmyradar.agents import agents
from onmyradar.agents.access import Access, Right
from onmyradar.context import load
from onmyradar.core import text
from onmyradar.core.refusals import Invalid
from onmyradar.memories import bulk, reading, trash
from onmyradar.memories.bulk import Outcome, Receipt, Selection, Step
from onmyradar.web.shell.agent_pages import agent_url, agent_view
from onmyradar.web.shell.forms import ids_in
from onmyradar.web.shell.pages import Context, Request, done_in_pane

_NAMED = 3
_UNDONE = {
    "pin": "Unpinned {}.",
    "unpin": "Pinned {} again.",
    "retype": "Changed back the type of {}.",
    "rewrite": "Changed back the text of {}.",
    "replace": "Brought back {}, and deleted what replaced it.",
    "copy": "Took back the copy of {}.",
    "move": "Moved {} back.",
    "delete": "Restored {}.",
}


@require_POST
@agent_view(Right.EDIT_MEMORY)
def act(request: Request, rights: Access) -> HttpResponse:
    """Act on the posted `ids` or `names`, then show the first of `show` that is still there."""
    selection = Selection(ids_in(request.POST), request.POST.getlist("names"))
    outcome, wording = _perform(request, rights, selection)
    message = _report(outcome, wording)
    if outcome.receipt and outcome.receipt.action == "pin":
        in_full = load.gather(rights.actor, rights.agent).fit.bodies
        suspect = [memory.name for memory in outcome.memories if memory.suspect]
        expired = [memory.name for memory in outcome.memories if memory.is_expired]
        too_long = [name for name in outcome.names if name not in {*in_full, *suspect, *expired}]
        message += _listed("Not loaded while expired", expired)
        message += _listed("Too long to load in full", too_long)
        message += _listed("Not loaded while marked suspect", suspect)
    undo = undo_of(rights, outcome.receipt) if outcome.receipt else None
    if len(selection.names) == 1:
        shown = list(selection.names)
    else:
        shown = request.POST.getlist("show")
    return done_in_pane(request, _first_live(rights, shown), message, undo=undo)


@require_POST
@agent_view(Right.EDIT_MEMORY)
def undo(request: Request, rights: Access) -> HttpResponse:
    receipt = _receipt(request)
    outcome = bulk.undo(rights.actor, rights.agent, receipt)
    url = _first_live(rights, outcome.names)
    deleted = trash.recently_deleted(rights.actor, rights.agent).filter(
        pk__in=[step.pk for step in receipt.steps]
    )
    if blocked := deleted.filter(name__in=outcome.left.get(bulk.NAME_TAKEN, [])).first():
        url = agent_url("memory-restore", rights.agent, blocked.pk)
    return done_in_pane(request, url, _report(outcome, _UNDONE[receipt.action]))


def undo_of(rights: Access, receipt: Receipt) -> Context:
    """Return what the toast's Undo button needs to reverse an action."""
    signed = signing.dumps(receipt, salt=__name__, compress=True)
    return {"url": agent_url("memory-undo", rights.agent), "receipt": signed}


def _perform(request: Request, rights: Access, selection: Selection) -> tuple[Outcome, str]:
    """Run the posted bulk action. Return its outcome, and the wording of its confirmation."""
    actor = rights.actor
    agent = rights.agent
    # A button posts one field, so one in a menu carries its choice along: `retype:user`.
    action, _, choice = request.POST.get("action", "").partition(":")
    if action in ("pin", "unpin"):
        return bulk.set_pinned(
            actor, agent, selection, pinned=action == "pin"
        ), action.capitalize() + "ned {}."
    if action == "retype":
        type = choice or request.POST.get("type", "")
        return bulk.retype(actor, agent, selection, type=type), "Changed the type of {}."
    if action == "copy":
        target = agents.get(actor, choice or request.POST.get("to", ""))
        return bulk.copy(actor, agent, selection, to=target), f"Copied {{}} to {target}."
    if action == "move":
        return bulk.move_to_personal(actor, agent, selection), "Moved {} to your personal memory."
    if action == "delete":
        return bulk.delete(actor, agent, selection), "Deleted {}."
    raise Invalid("Choose an action: delete, pin, unpin, retype, copy or move.")


def _receipt(request: Request) -> Receipt:
    """Read the signed receipt of an action. Without one, the posted `ids` are deleted memories."""
    if "receipt" not in request.POST:
        if not (ids := ids_in(request.POST)):
            raise Invalid("No memory is selected.")
        return bulk.receipt_of_deletion(ids)
    try:
        action, steps, at = signing.loads(request.POST["receipt"], salt=__name__)
    except signing.BadSignature:
        raise Invalid(
            "This Undo cannot be read. History and Recently deleted can still take things back."
        ) from None
    return Receipt(action, [Step(*step) for step in steps], at)


def _report(outcome: Outcome, wording: str) -> str:
    """Say what a bulk action did, and which memories it left alone and why."""
    names = outcome.names
    if len(names) == 1 and not outcome.left:
        subject = names[0]
    else:
        subject = text.counted(len(names), "memory", "memories")
    done = wording.format(subject) if names else "Nothing was changed."
    return done + "".join(_listed(reason, left) for reason, left in outcome.left.items())


def _listed(reason: str, names: list[str]) -> str:
    if len(names) > _NAMED:
        more = f" and {len(names) - _NAMED:,} more"
    else:
        more = ""
    if names:
        return f" {reason}: {text.shorten(', '.join(names[:_NAMED]), 200)}{more}."
    return ""


def _first_live(rights: Access, names: list[str]) -> str:
    live = set(reading.memories_in(rights.agent).values_list("name", flat=True))
    name = next((name for name in names if name in live), "")
    if name:
        return agent_url("memory", rights.agent, name)
    return agent_url("memories", rights.agent)
