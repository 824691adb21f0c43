"""Which revisions a share runs: frozen until the person updates, or following the owner's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from onmyradar.agents import access, documents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Grant
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Revisioned

PROMPT_KEY = "prompt"


@dataclass(frozen=True)
class Newer:
    key: str  # Names it in a form.
    title: str
    running: int  # 0 for a brief that was added since.
    latest: Revisioned


def available(actor: Actor, agent: Agent) -> list[Newer]:
    grant = access.require(actor, agent).grant
    if grant is None or grant.follows_updates:
        return []
    return [
        Newer(kind.share_key(latest), _title(kind, latest), latest.seen_revision or 0, latest)
        for kind, latest in _freezable(actor, agent)
        if latest.seen_revision != latest.revision
    ]


def newer_than(actor: Actor, agent: Agent, document: Revisioned) -> Newer | None:
    key = documents.kind_of(document).share_key(document)
    return next((newer for newer in available(actor, agent) if newer.key == key), None)


@transaction.atomic
def update(actor: Actor, agent: Agent, *, shown: Mapping[str, int]) -> None:
    """Moves to exactly the revisions that the person was shown, by key, whatever was saved since."""
    grant = own_grant(actor, agent)
    for newer in available(actor, agent):
        if newer.running < shown.get(newer.key, 0):
            documents.kind_of(newer.latest).freeze(grant, newer.latest.at(shown[newer.key]))


@transaction.atomic
def set_following(actor: Actor, agent: Agent, *, follow: bool) -> None:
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
    """The actor's share of an agent, locked for a change."""
    actor.require_person("change a share")
    grant = access.lock(actor, agent, Right.READ_PROMPT).grant
    if grant is None:
        raise Invalid("You own this agent, so you always run its newest revisions.")
    return grant


def _freezable(actor: Actor, agent: Agent) -> list[tuple[documents.DocumentKind, Any]]:
    """The agent's documents that a share can freeze, each with its `seen_revision`."""
    found = []
    for kind in documents.kinds():
        if kind.is_freezable:
            held = documents.with_seen_revision(actor, kind.held_by(agent))
            found += [(kind, document) for document in sorted(held, key=str)]
    return found


def _title(kind: documents.DocumentKind, document: Revisioned) -> str:
    return str(document) if kind.has_name else kind.noun.capitalize()
