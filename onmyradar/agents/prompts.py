"""An agent's prompt."""

from django.db import transaction

from onmyradar.agents import access
from onmyradar.agents.access import Access, Right
from onmyradar.agents.models import Agent, Grant, Prompt
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Forbidden
from onmyradar.core.revisions import Base, restoration_note, save_revision


def get(actor: Actor, agent: Agent) -> Prompt:
    """The revision that this actor runs: a share that does not follow updates stays where it was frozen."""
    grant = access.require(actor, agent).grant
    prompt = Prompt.objects.get(agent=agent)
    return prompt.at(grant.frozen_prompt_revision) if grant and grant.frozen_prompt_revision else prompt


def may_edit(rights: Access) -> bool:
    return rights.is_owner or (rights.edits_prompt and not rights.agent.prompt_locked)


def require_editable(rights: Access) -> None:
    rights.actor.require_person("edit the prompt")
    rights.require(Right.EDIT_PROMPT)
    if not may_edit(rights):
        raise Forbidden(f"The prompt is locked, so only {rights.agent.owner} can edit it.")


@transaction.atomic
def save(actor: Actor, agent: Agent, *, body: str, base: Base, note: str = "") -> Prompt:
    rights = access.lock(actor, agent, Right.EDIT_PROMPT)
    require_editable(rights)
    prompt = Prompt.objects.get(agent=agent)
    frozen_at = rights.grant and rights.grant.frozen_prompt_revision
    if frozen_at and frozen_at != prompt.revision:
        raise access.behind("the prompt", frozen_at, prompt.revision)
    save_revision(prompt, actor, {"body": text.clean_body(body)}, owner_id=agent.owner_id, base=base, note=note)
    if frozen_at:
        Grant.objects.filter(agent=agent, user_id=actor.user_id).update(frozen_prompt_revision=prompt.revision)
    return prompt


def restore_revision(actor: Actor, agent: Agent, *, number: int, base: Base) -> Prompt:
    old = get(actor, agent).at(number)
    return save(actor.carrying(old.words), agent, body=old.body, base=base, note=restoration_note(number))


@transaction.atomic
def set_locked(actor: Actor, agent: Agent, *, locked: bool) -> None:
    access.lock(actor, agent, Right.OWN)
    Agent.objects.filter(pk=agent.pk).update(prompt_locked=locked)
