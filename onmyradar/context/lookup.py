"""One search over everything that a person may read, for the sidebar and the command line."""

from onmyradar.agents import access
from onmyradar.agents.access import Right
from onmyradar.briefs import brief_reading
from onmyradar.briefs.models import Brief
from onmyradar.core.actors import Actor
from onmyradar.memories import reading as memories
from onmyradar.memories.models import Memory
from onmyradar.search import index, ranking
from onmyradar.search.corpus import Corpus
from onmyradar.squads import layers
from onmyradar.squads.models import Layer

Hit = Memory | Brief | Layer


def everywhere(actor: Actor, query: str, *, limit: int) -> list[Hit]:
    current, older = brief_reading.everywhere(actor)
    documents: list[Hit] = [*current, *layers.everywhere(actor)]
    agent_ids = access.agents_for(actor, Right.READ_MEMORY).values_list("pk", flat=True)
    keys = ranking.rank(query, Corpus(memories_of=agent_ids, documents=documents, older=older))[:limit]
    memory_ids = index.ids_in(keys, Memory.noun)
    found = memories.everywhere(actor).filter(pk__in=memory_ids).select_related("agent__owner")
    by_key: dict[str, Hit] = {index.key_of(hit): hit for hit in [*documents, *older, *found]}
    return [by_key[key] for key in keys if key in by_key]
