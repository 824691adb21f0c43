from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from onmyradar.core.queries import ROW_COUNT, compiled
from onmyradar.memories.models import Memory
from tests.support import build

HOSTILE = "it's 100%s _ \\"


def named(agent_id, names, since, newest_first):
    found = Memory.objects.filter(agent=agent_id, name__in=names, changed_at__gt=since)
    return found.select_related("agent__owner").order_by("-pk" if newest_first else "pk")


def test_it_gives_what_the_queryset_gives_and_builds_each_form_once(owner, agent):
    for name in "abc":
        build.memory(owner.actor, agent, name)
    built = []

    @compiled
    def fetch(*arguments):
        built.append(arguments)
        return named(*arguments)

    def seen(memories):
        return [(each.name, each.changed_at, each.pinned, str(each.agent)) for each in memories]

    now = timezone.now()
    earlier = now - timedelta(hours=1)
    for names, since, newest_first, count in [
        (["a", "b"], earlier, False, 2),
        (["c", HOSTILE], earlier, False, 1),
        (["a", "b"], now, False, 0),
        (["a", "b"], earlier, True, 2),
    ]:
        arguments = (agent.pk, names, since, newest_first)
        assert len(fetch(*arguments)) == count
        assert seen(fetch(*arguments)) == seen(named(*arguments))
    assert len(built) == 2


@pytest.mark.parametrize("length", [0, 1, 60, 61, 500])
def test_a_list_may_have_any_length(owner, agent, length):
    build.memory(owner.actor, agent, "n0")
    names = [f"n{number}" for number in range(length)]
    since = timezone.now() - timedelta(hours=1)
    assert len(compiled(named)(agent.pk, names, since, False)) == min(length, 1)


def test_a_query_that_can_match_nothing_has_no_rows(owner, agent):
    build.memory(owner.actor, agent, "a")
    assert compiled(lambda: Memory.objects.none())() == []
    assert compiled(lambda: Memory.objects.filter(pk__in=[]))() == []


def test_a_pattern_stays_text(owner, agent):
    build.memory(owner.actor, agent, "abc")
    starting = compiled(lambda start: Memory.objects.filter(name__startswith=start))
    assert [len(starting(start)) for start in ("ab", "a_", "%", HOSTILE)] == [1, 0, 0, 0]


def test_each_thread_uses_its_own_connection(owner, agent):
    """Only the connection that wrote the memory can see it, since it is not committed."""
    build.memory(owner.actor, agent, "a")
    count = compiled(lambda: Memory.objects.values_list(ROW_COUNT, flat=True))

    def elsewhere():
        try:
            return count()
        finally:
            connection.close()

    assert count() == [1]
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(elsewhere).result() == [0]
