from typing import Any

from django.db import migrations


def carry_over(apps: Any, schema_editor: Any) -> None:
    """Put each memory's two counters into its one row of totals."""
    alias = schema_editor.connection.alias
    Use = apps.get_model("memories", "Use")
    uses = {}
    for old in apps.get_model("memories", "Recalls").objects.using(alias).iterator():
        uses[old.pk] = Use(
            memory_id=old.pk, recalls=old.count, last_at=old.last_at, last_recalled_at=old.last_at
        )
    for old in apps.get_model("memories", "Arrivals").objects.using(alias).iterator():
        use = uses.setdefault(old.pk, Use(memory_id=old.pk, last_at=old.last_at))
        use.arrivals = old.count
        use.last_at = max(use.last_at, old.last_at)
    Use.objects.using(alias).bulk_create(uses.values(), batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("memories", "0011_deliveries")]

    operations = [migrations.RunPython(carry_over)]
