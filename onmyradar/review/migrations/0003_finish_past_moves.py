from typing import Any

from django.db import migrations

PERSONAL_NAME = "personal.memory"


def finish_past_moves(apps: Any, schema_editor: Any) -> None:
    """A move used to leave the original in the agent's Recently deleted. It goes to that of the person who moved it."""

    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    personal = dict(rows("agents", "Agent").filter(name=PERSONAL_NAME).values_list("owner", "pk"))
    deleted = rows("memories", "Memory").exclude(deleted_at=None).exclude(agent__name=PERSONAL_NAME)
    left = deleted.filter(deleted_reason="Moved out of this agent", deleted_in="", deleted_by__in=personal)
    for memory_id, mover in list(left.values_list("pk", "deleted_by")):
        ids = [memory_id]
        rows("memories", "Memory").filter(pk=memory_id).update(
            deleted_as="owner", deleted_reason="The original of a memory that you moved here, with its history"
        )
        while ids:  # The memory, then those that were merged into it.
            rows("memories", "Memory").filter(pk__in=ids).update(agent=personal[mover], missing_file=False)
            rows("memories", "HistoricalMemory").filter(id__in=ids).update(agent=personal[mover])
            rows("memories", "Mention").filter(memory__in=ids).update(missing=None)
            changes = rows("agents", "SessionChange").filter(subject="memory", subject_id__in=ids)
            changes.update(subject="moved", request="")
            losers = rows("memories", "Alias").filter(memory__in=ids).values("merged_from")
            ids = list(deleted.filter(pk__in=losers).values_list("pk", flat=True))


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0002_fill_words_and_settled"),
        ("agents", "0005_redacted_strings"),
        ("memories", "0005_when_last_given"),
    ]

    operations = [migrations.RunPython(finish_past_moves, migrations.RunPython.noop)]
