"""What a person does about a memory that names a missing file. They act on the mentions that their page showed."""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction

from onmyradar.agents import access, documents
from onmyradar.agents.access import Right
from onmyradar.agents.models import Agent
from onmyradar.core import limits, paths, text
from onmyradar.core.actors import Actor
from onmyradar.core.refusals import NotFound
from onmyradar.memories import mentions, reading
from onmyradar.memories.models import Memory, Mention


@transaction.atomic
def update_paths(actor: Actor, agent: Agent, *, mention_ids: Collection[int]) -> list[Memory]:
    """Writes the new path in place of each that has moved. The memories keep their writer."""
    moves = defaultdict[int, dict[str, str]](dict)
    tails = set()
    for mention in _locked(actor, agent, mention_ids):
        if mention.missing and mention.missing.now_at:
            outside = mention.path.removesuffix(mention.missing.path) if mention.path.startswith("/") else ""
            moves[mention.memory_id][mention.path] = outside + mention.missing.now_at
            if not mention.path.endswith(mention.missing.path):
                tails.add(mention.path)
    memories = list(reading.of(agent).filter(pk__in=moves).order_by("name"))
    for memory in memories:
        changes = {
            field: paths.rewritten(memory.content[field], moves[memory.pk], tails=tails)
            for field in mentions.TEXT_FIELDS
        }
        if len(changes["description"]) > limits.DESCRIPTION_CHARS:
            changes["full_description"] = changes["full_description"] or changes["description"]
            changes["description"] = text.shorten(changes["description"], limits.DESCRIPTION_CHARS)
        documents.write(actor.carrying(memory.words), memory, changes, note="Updated paths that have moved")
    return memories


@transaction.atomic
def confirm(actor: Actor, agent: Agent, *, mention_ids: Collection[int]) -> None:
    """That the memory speaks of a path that is gone on purpose."""
    chosen = [mention.pk for mention in _locked(actor, agent, mention_ids)]
    Mention.objects.filter(pk__in=chosen).update(is_deliberate=True)
    mentions.check(agent.pk)


def _locked(actor: Actor, agent: Agent, mention_ids: Collection[int]) -> list[Mention]:
    actor.require_person("settle a missing file")
    access.lock(actor, agent, Right.EDIT_MEMORY)
    wanted = set(mention_ids)
    found = [mention for mention in mentions.marked(reading.of(agent)) if mention.pk in wanted]
    if not found:
        raise NotFound("Those paths are no longer marked. Reload the page.")
    return found
