from contextlib import suppress
from typing import Any

from django.db import transaction

from onmyradar.agents import access, agents, sessions
from onmyradar.agents.models import Agent
from onmyradar.context import lookup
from onmyradar.core import limits
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import (
    Forbidden,
    HoldsCredential,
    Invalid,
    NotFound,
    near_names,
    quoted,
)
from onmyradar.memories import proposed, reading, writing
from onmyradar.memories.models import Memory
from onmyradar.search.language.excerpts import Excerpts
from onmyradar.squads import companies, layers
from onmyradar.squads.layer_table import LEARNINGS
from onmyradar.squads.models import Layer, Squad

_WITHHELD = "(withheld until the owner clears the mark in the app)"


def list_(actor: Actor) -> dict[str, Any]:
    """List every layer and memory that the actor may read, in all agents, without their bodies."""
    memories = (
        reading.everywhere(actor)
        .select_related("agent__owner")
        .defer("body")
        .order_by("agent", "name")
    )
    return {
        "documents": [_describe(document) for document in [*layers.everywhere(actor), *memories]]
    }


def query(actor: Actor, *, words: str) -> dict[str, Any]:
    """Search everything that the actor may read, and return each hit with an excerpt."""
    found = lookup.everywhere(actor, words, limit=limits.RECALL_MAX)
    excerpts = Excerpts(words)
    documents = []
    for hit in found:
        excerpt = excerpts.cut_from(_unless_suspect(hit, hit.body))
        documents.append(_describe(hit) | {"excerpt": excerpt})
    return {"documents": documents}


def read(actor: Actor, *, target: str) -> dict[str, Any]:
    """Return an agent's state and memories, or a squad's layers, with their bodies."""
    found = _find_target(actor, target)
    documents: list[Layer | Memory]
    if isinstance(found, Agent):
        memories = reading.live(actor, found).select_related("agent__owner").order_by("name")
        documents = [*layers.held_by(actor, found), *proposed.laid_over(actor, found, memories)]
    else:
        states = layers.everywhere(actor).filter(agent__seat__squad=found)
        documents = [*layers.held_by(actor, found.company), *layers.held_by(actor, found), *states]
    written = [
        _describe(document) | {"body": _unless_suspect(document, document.body)}
        for document in documents
        if document.revision
    ]
    return {"target": str(found), "documents": written}


@transaction.atomic
def write(
    actor: Actor, *, target: str, paragraph: str, keep_credential: bool = False
) -> dict[str, Any]:
    """Append a paragraph for an agent or a squad, and return the new revision."""
    if keep_credential:
        actor.require_person("save a credential")
        actor = actor.keeping_credentials()
    found = _find_target(actor, target)
    if actor.is_agent:
        actor = sessions.start(actor, _writer_for(actor, found), task="onmyradar memory write")
    try:
        saved = _append(actor, found, paragraph)
    except HoldsCredential as held:
        if actor.is_agent:
            raise
        raise HoldsCredential(f"{held} To save it anyway, pass --keep-credential.") from held
    return {"target": str(found), "revision": saved.revision, "proposed": saved.is_proposed}


def _append(actor: Actor, target: Agent | Squad, paragraph: str) -> Layer | Memory:
    if isinstance(target, Agent):
        return writing.append_or_start(
            actor, target, name=LEARNINGS.name, description="Learnings", body=paragraph
        )
    return layers.append(actor, target, LEARNINGS.name, body=paragraph)


def _writer_for(actor: Actor, target: Agent | Squad) -> Agent:
    """Return the agent that a token writes as. In a squad, the actor's own is preferred."""
    if isinstance(target, Agent):
        return target
    seated = access.agents_for(actor).filter(seat__squad=target)
    writer = seated.filter(owner=actor.user_id).first() or seated.first()
    if writer is None:
        raise Forbidden(
            f"A token writes as an agent, and you have none in {target}. Add one, "
            "or write in the app."
        )
    return writer


def _find_target(actor: Actor, target: str) -> Agent | Squad:
    only, _, address = target.rpartition(":")
    joined = list(companies.squads(actor))
    found: list[Agent | Squad] = []
    if only != "agent":
        found += [squad for squad in joined if address in (squad.name, str(squad))]
    if only != "squad":
        with suppress(NotFound):
            found.append(agents.get_or_personal(actor, address))
    if len(found) > 1:
        options = (f"{type(option).__name__.lower()}:{option}" for option in found)
        raise Invalid(
            f"{quoted(target)} could be more than one thing. Use one of: {', '.join(options)}."
        )
    if not found:
        known = map(str, [*joined, *access.agents_for(actor)])
        raise NotFound(f"You have no agent or squad {quoted(target)}.{near_names(address, known)}")
    return found[0]


def _describe(document: Any) -> dict[str, Any]:
    facts = {"kind": document.noun, "revision": document.revision}
    if document.is_proposed:
        facts["proposed"] = True
    if isinstance(document, Layer):
        return {
            "holder": str(document.holder),
            "name": document.kind,
            **facts,
            "bytes": document.size,
        }
    if isinstance(document, Memory):
        facts |= {
            "type": document.type,
            "suspect": document.suspect,
            "missing_file": document.missing_file,
            "code_changed": document.code_changed,
            "from_branch": document.from_branch,
        }
    description = _unless_suspect(document, document.description)
    return {
        "holder": str(document.agent),
        "name": document.name,
        **facts,
        "description": description,
    }


def _unless_suspect(document: Any, words: str) -> str:
    """Return the words, or a notice if the memory is suspect: agents run these commands too."""
    if isinstance(document, Memory) and document.suspect:
        return _WITHHELD
    return words
