"""Which revisions a share runs: frozen until the person updates, or following the owner's."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent, Grant, Prompt
from onmyradar.briefs.models import Brief, FrozenBrief
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Revisioned

PROMPT_KEY = "prompt"


@dataclass(frozen=True)
class Newer:
    key: str  # PROMPT_KEY, or a brief's id.
    title: str
    running: int  # 0 for a brief that was added since.
    latest: Revisioned


def available(actor: Actor, agent: Agent) -> list[Newer]:
    grant = access.require(actor, agent).grant
    if grant is None or grant.frozen_prompt_revision is None:
        return []
    frozen = dict(FrozenBrief.objects.filter(grant=grant).values_list("brief_id", "revision"))
    candidates = [Newer(PROMPT_KEY, "Prompt", grant.frozen_prompt_revision, Prompt.objects.get(agent=agent))]
    for brief in Brief.objects.filter(agent=agent).order_by("name"):
        candidates.append(Newer(str(brief.pk), brief.name, frozen.get(brief.pk, 0), brief))
    return [newer for newer in candidates if newer.running < newer.latest.revision]


def newer_than(actor: Actor, agent: Agent, document: Revisioned) -> Newer | None:
    key = PROMPT_KEY if isinstance(document, Prompt) else str(document.pk)
    return next((newer for newer in available(actor, agent) if newer.key == key), None)


@transaction.atomic
def update(actor: Actor, agent: Agent, *, shown: Mapping[str, int]) -> None:
    """Moves to exactly the revisions that the person was shown, by key, whatever was saved since."""
    grant = own_grant(actor, agent)
    for newer in available(actor, agent):
        if newer.running < shown.get(newer.key, 0):
            _run(grant, newer.latest.at(shown[newer.key]))


@transaction.atomic
def set_following(actor: Actor, agent: Agent, *, follow: bool) -> None:
    grant = own_grant(actor, agent)
    if follow:
        Grant.objects.filter(pk=grant.pk).update(frozen_prompt_revision=None)
        FrozenBrief.objects.filter(grant=grant).delete()
    elif grant.follows_updates:
        for document in (Prompt.objects.get(agent=agent), *Brief.objects.filter(agent=agent)):
            _run(grant, document)


def own_grant(actor: Actor, agent: Agent) -> Grant:
    """The actor's share of an agent, locked for a change."""
    actor.require_person("change a share")
    grant = access.lock(actor, agent, Right.READ_PROMPT).grant
    if grant is None:
        raise Invalid("You own this agent, so you always run its newest revisions.")
    return grant


def _run(grant: Grant, document: Revisioned) -> None:
    if isinstance(document, Prompt):
        Grant.objects.filter(pk=grant.pk).update(frozen_prompt_revision=document.revision)
    else:
        FrozenBrief.objects.update_or_create(
            grant=grant, brief_id=document.pk, defaults={"revision": document.revision}
        )
