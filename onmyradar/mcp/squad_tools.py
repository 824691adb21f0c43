"""This module defines the tools `squad_read` and `squad_write`."""

from django.utils import timezone

from onmyradar.agents import access, proposals, retries
from onmyradar.core import clock, limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid, Stale
from onmyradar.mcp import replies
from onmyradar.mcp.tool import (
    BODY_OFFSET,
    LONG_RESULT,
    NEW,
    NOTE,
    OLD,
    SESSION,
    Argument,
    Tool,
    optional,
)
from onmyradar.search import ranking
from onmyradar.search.language.excerpts import Excerpts
from onmyradar.squads import layers
from onmyradar.squads.layer_table import KINDS
from onmyradar.squads.models import Layer


def read(
    caller: Actor,
    session: str,
    layer: str | None = None,
    query: str = "",
    revision: int = 0,
    offset: int = 0,
) -> str:
    """Return one layer's text, the layers that match the query, or a list of the agent's layers."""
    actor, agent = replies.resume(caller, session)
    found = layers.through_agent(actor, agent, layer)
    if query.strip():
        excerpts = Excerpts(query)
        hits = [
            f"{_line(hit)}\n  > {excerpts.cut_from(hit.body)}"
            for hit in ranking.among(query, found)
        ]
        if not hits:
            return "No layer matches. Try other words."
        return "\n".join(["Pass `layer` to read one in full.", *hits])
    if layer and revision not in (0, found[0].revision):
        heading = f"- {layer}{replies.old_revision_line(found[0], revision)}"
        return replies.framed_page(actor, heading, found[0].at(revision).body, offset)
    if layer:
        return replies.framed_page(actor, _line(found[0]), found[0].body, offset)
    return "\n".join(
        ["Pass `layer` to read one in full, or `query` to search.", *map(_line, found)]
    )


def write(
    caller: Actor,
    session: str,
    layer: str,
    action: str,
    body: str = "",
    revision: int | None = None,
    old: str = "",
    new: str | None = None,
    note: str = "",
) -> str:
    """Update, edit or append to a layer, and return the reply."""
    caller, agent = replies.resume(caller, session)
    arguments = [action, body, revision, old, new, note]
    with retries.once(caller, agent, noun=Layer.noun, name=layer, arguments=arguments) as actor:
        [current] = layers.through_agent(actor, agent, layer)
        if action == "edit":
            with replies.showing_nearest("squad_read"):
                edited = layers.edit(
                    actor,
                    current.holder,
                    layer,
                    note=note,
                    **replies.edit_arguments(old, new, body),
                )
            return f"Edited {layer} (r{edited.revision}).{replies.waits(edited)}"
        replies.require_no_edit(old, action)
        if action == "append":
            appended = layers.append(actor, current.holder, layer, body=body, note=note)
            return f"Appended to {layer} (r{appended.revision}).{replies.waits(appended)}"
        return _update(actor, current, body, revision, note)


def _update(actor: Actor, current: Layer, body: str, revision: int | None, note: str) -> str:
    """Replace the layer's whole body, and return the reply."""
    if not body.strip():
        raise Invalid("The body is blank. To clear a layer, write a line that says so.")
    if revision is None and current.revision:
        raise Invalid(
            "An update needs the `revision` that you read. Get it, with the text, from squad_read."
        )
    try:
        saved = layers.save(
            actor, current.holder, current.kind, body=body, base=revision or 0, note=note
        )
    except Stale as refusal:
        assert isinstance(refusal.current, Layer)
        raise replies.stale_refusal(
            refusal, heading=_line(refusal.current), reader="squad_read"
        ) from refusal
    warning = ""
    if saved.revision != revision:
        warning = replies.loss_warning(saved, reader="squad_read")
    return f"{saved.kind} is at r{saved.revision}.{replies.waits(saved)}{warning}"


def _line(layer: Layer) -> str:
    """Return the layer's line in a list: its name, revision and age."""
    if layer.revision:
        age = clock.age(layer.changed_at, timezone.now())
    else:
        age = "empty"
    if layer.is_proposed:
        age += proposals.MARK
    return f"- {layer.kind} (r{layer.revision}) · {age}"


def _has_agent_in_a_squad(caller: Actor) -> bool:
    return access.agents_for(caller).filter(seat__isnull=False).exists()


_NAMES = tuple(KINDS)

TOOLS = (
    Tool(
        "squad_read",
        "For an agent in a squad: read a layer in full, or search the layers that your role "
        "loads and the learnings.",
        read,
        (
            SESSION,
            optional("layer", "The layer to read.", choices=_NAMES),
            optional("query", "Words to search for."),
            optional("revision", "With layer: an earlier one.", "integer"),
            BODY_OFFSET,
        ),
        read_only=True,
        idempotent=True,
        meta=LONG_RESULT,
        is_offered_to=_has_agent_in_a_squad,
    ),
    Tool(
        "squad_write",
        "Write a layer that your role keeps; the load says which. "
        "The actions are as for agent_remember.",
        write,
        (
            SESSION,
            Argument("layer", "The layer, or learnings to append to.", choices=_NAMES),
            Argument("action", "What to do.", choices=("update", "append", "edit")),
            optional("body", f"Markdown. A layer holds at most {limits.BODY_CHARS} characters."),
            OLD,
            NEW,
            optional("revision", "For update: the number that you read.", "integer"),
            NOTE,
        ),
        destructive=True,
        is_offered_to=lambda caller: not caller.is_read_only and _has_agent_in_a_squad(caller),
    ),
)
