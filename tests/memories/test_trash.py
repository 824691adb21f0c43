from datetime import timedelta

from django.utils import timezone

from onmyradar.core.refusals import Invalid, NameTaken, NotFound
from onmyradar.memories import reading, trash, writing
from onmyradar.memories.models import Memory
from tests.support import build
from tests.support.build import refused


def test_forgetting_needs_a_reason_and_records_it(owner, agent, bot):
    build.memory(bot, agent)
    for reason in (" \n", "r" * 501):
        with refused(Invalid, "reason"):
            trash.delete(bot, agent, names=["note"], reason=reason)
    trash.delete(bot, agent, names=["note"], reason="r" * 500)
    deleted = trash.recently_deleted(owner.actor, agent).get()
    assert (deleted.deleted_as, deleted.deleted_with, deleted.deleted_reason) == (
        "agent",
        "Claude Code",
        "r" * 500,
    )


def test_restoring_onto_a_taken_name_needs_another_name_or_displaces(owner, agent):
    def deleted_namesake(body):
        build.memory(owner.actor, agent, body=body)
        return trash.delete(owner.actor, agent, names=["note"])[0].pk

    first, second = deleted_namesake("First"), deleted_namesake("Second")
    build.memory(owner.actor, agent, body="Newest")
    with refused(NameTaken):
        trash.restore(owner.actor, agent, memory_id=first)
    trash.restore(owner.actor, agent, memory_id=first, name="older")
    trash.restore(owner.actor, agent, memory_id=second, displace=True)
    assert dict(reading.live(owner.actor, agent).values_list("name", "body")) == {
        "older": "First",
        "note": "Second",
    }
    assert trash.recently_deleted(owner.actor, agent).get().body == "Newest"


def test_after_30_days_a_memory_is_erased_with_its_history(owner, agent):
    memory = build.memory(owner.actor, agent, body="Telling [[phrase]]")
    writing.append(owner.actor, agent, name="note", body="More")
    trash.delete(owner.actor, agent, names=["note"])
    Memory.objects.update(deleted_at=timezone.now() - timedelta(days=30, minutes=-1))
    assert trash.purge() == 0
    assert trash.get(owner.actor, agent, memory.pk).history.count() == 2
    Memory.objects.update(deleted_at=timezone.now() - timedelta(days=30))
    with refused(NotFound):
        trash.restore(owner.actor, agent, memory_id=memory.pk)
    assert trash.purge() == 1
    assert "phrase" not in str(build.every_row())
