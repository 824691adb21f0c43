"""Decide which revisions of the prompt and briefs a share sees.

A share either follows the owner's changes, or is frozen until the person updates it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from onmyradar.agents import access, documents, freezing
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Grant
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Revisioned


@dataclass(frozen=True)
class Newer:
    """This is a document that has a newer revision than the one that a frozen share sees."""

    key: str  # A form names the document by this.
    title: str
    running: int  # The share sees this revision. It is 0 for a brief that was added since.
    latest: Revisioned


def available(actor: Actor, agent: Agent) -> list[Newer]:
    """Return the documents that have changed since the actor's share was frozen."""
    grant = access.require(actor, agent).grant
    if grant is None or grant.follows_updates:
        return []
    found = []
    for kind, latest in _freezable(actor, agent):
        if latest.seen_revision != latest.revision:
            running = latest.seen_revision or 0
            found.append(Newer(kind.share_key(latest), _title(kind, latest), running, latest))
    return found


def newer_than(actor: Actor, agent: Agent, document: Revisioned) -> Newer | None:
    """Return the update that waits for the actor's share of this document, or None."""
    key = documents.kind_of(document).share_key(document)
    return next((newer for newer in available(actor, agent) if newer.key == key), None)


@transaction.atomic
def update(actor: Actor, agent: Agent, *, shown: Mapping[str, int]) -> None:
    """Move a frozen share to exactly the revisions that the person was shown.

    `shown` maps each document's key to a revision. Anything saved since then keeps waiting.
    """
    grant = own_grant(actor, agent)
    for newer in available(actor, agent):
        if newer.running < shown.get(newer.key, 0):
            documents.kind_of(newer.latest).freeze(grant, newer.latest.at(shown[newer.key]))


@transaction.atomic
def set_following(actor: Actor, agent: Agent, *, follow: bool) -> None:
    """Make the actor's share follow updates, or freeze it at the current revisions."""
    grant = own_grant(actor, agent)
    if follow == grant.follows_updates:
        return
    if follow:
        for kind in documents.kinds():
            kind.thaw(grant)
    else:
        grant.save()  # A member of a team may have had no row.
        for kind, document in _freezable(actor, agent):
            kind.freeze(grant, document)


def own_grant(actor: Actor, agent: Agent) -> Grant:
    """Lock the agent and return the actor's share of it. Refuse its owner, who has none."""
    actor.require_person("change a share")
    grant = access.lock(actor, agent, Right.READ_PROMPT).grant
    if grant is None:
        raise Invalid("You own this agent, so you always run its newest revisions.")
    return grant


def _freezable(actor: Actor, agent: Agent) -> list[tuple[documents.DocumentKind, Any]]:
    """Return the agent's documents that a share can freeze, each with its kind.

    Each document is annotated with the `seen_revision` of the actor.
    """
    found = []
    for kind in documents.kinds():
        if kind.is_freezable:
            held = freezing.with_seen_revision(actor, kind.held_by(agent))
            found += [(kind, document) for document in sorted(held, key=str)]
    return found


def _title(kind: documents.DocumentKind, document: Revisioned) -> str:
    if kind.has_name:
        return str(document)
    return kind.noun.capitalize()
