"""A little over 100,000 memories: an agent that is nearly full, and 200 agents of 491.

Two agents are written and embedded through the services. The other 199 are copies of the second,
made row for row in SQL, since to write and embed them all would take hours.
"""

from typing import Any

from django.db import connection, transaction

from benchmarks import notes

MEMORIES, OTHERS, IN_EACH_OTHER = 2_000, 200, 491
ROOM = 60  # Left in the first agent, for what a benchmark writes.


def fill(owner: Any, agent: Any) -> None:
    """Store the memories, unless an earlier run has done so."""
    from onmyradar.agents import agents
    from onmyradar.memories import writing
    from onmyradar.search import meaning, scopes

    if not agent.memories.exists():
        with transaction.atomic():
            writing.create_all(owner.actor, agent, list(map(notes.note, range(MEMORIES - ROOM))))
            first = agents.create(owner.actor, name="other-0")
            writing.create_all(
                owner.actor, first, list(map(notes.note, range(10_000, 10_000 + IN_EACH_OTHER)))
            )
            meaning.embed_pending()
            for number in range(1, OTHERS):
                _copy(first, agents.create(owner.actor, name=f"other-{number}"))
        if connection.vendor == "postgresql":  # As autovacuum soon would.
            connection.cursor().execute("VACUUM ANALYZE")
    scopes.save_changed_segments()


def _copy(source: Any, target: Any) -> None:
    from onmyradar.memories.models import Memory
    from onmyradar.search.models import Embedding, Entry

    scope = f"'memories{target.pk}'"
    of_source = f"agent_id = {source.pk}"
    _copy_rows(Memory, f"WHERE {of_source}", agent_id=target.pk)
    twins = f"""
        JOIN (
            SELECT a.id AS old_id, b.id AS new_id
            FROM memories_memory a JOIN memories_memory b ON a.name = b.name
            WHERE a.{of_source} AND b.agent_id = {target.pk}
            AND a.deleted_at IS NULL AND b.deleted_at IS NULL
        ) twins
    """
    _copy_rows(Memory.history.model, f"{twins} ON old_id = t.id", id="new_id", agent_id=target.pk)
    _copy_rows(
        Entry, f"{twins} ON t.key = 'memory' || old_id", key="'memory' || new_id", scope=scope
    )
    entries = f"""
        JOIN search_entry a ON a.id = t.entry_id {twins} ON a.key = 'memory' || old_id
        JOIN search_entry b ON b.key = 'memory' || new_id
    """
    _copy_rows(Embedding, entries, entry_id="b.id")


def _copy_rows(model: Any, which: str, **replaced: object) -> None:
    columns = [
        field.column for field in model._meta.concrete_fields if field != model._meta.auto_field
    ]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(str(replaced.get(column, f't."{column}"')) for column in columns)
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} t {which}")


def set_proposals(owner: Any, agent: Any, count: int) -> None:
    """Leave so many proposals waiting, a third of them the owner's. None turns Review first off."""
    from onmyradar.accounts.models import User
    from onmyradar.agents import proposals, sessions
    from onmyradar.agents.models import Agent
    from onmyradar.core.actors import Actor, ActorKind
    from onmyradar.memories import writing
    from onmyradar.sharing import teams

    agent.proposals.all().delete()
    Agent.objects.filter(pk=agent.pk).update(has_had_proposals=False)
    proposals.set_review_first(owner.actor, agent, is_on=bool(count))
    if not count:
        return
    teams.share(owner.actor, agent, audience="everyone", prompt_access="view", memory_access="edit")
    people = [
        owner,
        *(User.objects.get_or_create(username=name)[0] for name in ("second", "third")),
    ]
    writers = [sessions.start(Actor(person.pk, ActorKind.AGENT), agent) for person in people]
    for number in range(count):
        writing.append(writers[number % 3], agent, name=f"note-{number * 7}", body="Proposed.")
