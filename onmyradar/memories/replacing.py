"""Creates a memory in place of an older one, and notices a text that only says it does."""

import re
from typing import Unpack

from django.db import transaction

from onmyradar.agents import proposals
from onmyradar.agents.models import Agent, Proposal
from onmyradar.core import text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import Invalid
from onmyradar.core.revisions import Base
from onmyradar.memories import links, locking, reading, trash, writing
from onmyradar.memories.models import Memory
from onmyradar.memories.writing import Draft

_CLAIM = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:replaces|supersedes|obsoletes|replacing|superseding)\b"
    r"[\s:*_]{1,6}(?:(?:the|our|old|older|earlier|previous|memory|note|rule|in) ){0,4}"
    r"\[\[([^\[\]|\n]{1,200})",
    re.IGNORECASE,
)


@transaction.atomic
def create(
    actor: Actor, agent: Agent, *, replaces: str, base: Base = None, **draft: Unpack[Draft]
) -> tuple[Memory, Memory]:
    """Create a memory and retire the one that it replaces, or propose both as one.

    Return the new memory and the old. `base` is the version of the old one that the writer saw.
    """
    old = locking.locked_memory(actor, agent, replaces)
    old.require_unchanged(base)
    if old.name == text.one_line(draft["name"]):
        raise Invalid(
            f"A memory cannot replace itself. Change {old.name}, or choose another name.",
            field="name",
        )
    trash.require_forgettable(actor, old)
    retired = old.name
    if old.proposal:
        # What the writer had proposed for the old memory goes with it.
        proposals.decide(actor, old.proposal, Proposal.State.WITHDRAWN)
        if old.pk < 0:
            retired = old.proposal.replaces
    new = writing.create(actor, agent, **draft)
    if new.proposal:
        new.proposal.replaces = retired
        Proposal.objects.filter(pk=new.proposal.pk).update(replaces=retired)
    else:
        retire(actor, agent, name=retired, by=new)
    return new, old


def retire(actor: Actor, agent: Agent, *, name: str, by: Memory) -> None:
    """Replace the live memory of this name, if there still is one. Call it under the lock."""
    for old in reading.with_names(agent.pk, [name]):
        trash.replace(actor, agent, old=old, new=by)


def claimed_in(actor: Actor, agent: Agent, memory: Memory, written: str) -> Memory | None:
    """Return the other memory that a text, just written to this one, says it replaces."""
    keys = {links.key_of(target) for target in _CLAIM.findall(written)}
    if not keys:
        return None
    linked = keys & links.keys_in(memory.body)  # What stands in code is no link.
    names = sorted({text.slugify(key) for key in linked} - {memory.name})
    return next(iter(reading.seen_with_names(actor, agent, names)), None)
