from typing import Any

from django.db import migrations


def carry_over(apps: Any, schema_editor: Any) -> None:
    """Keep the marks, and have the next check read the identifiers of linked agents."""
    database = schema_editor.connection.alias
    mentions = apps.get_model("memories", "Mention").objects.using(database)
    mentions.exclude(missing=None).update(mark="missing-file")
    links = apps.get_model("repositories", "AgentLink").objects.using(database)
    links.update(checked_head="")
    agents = apps.get_model("agents", "Agent").objects.using(database)
    agents.filter(pk__in=links.values("agent")).update(is_linked=True)


class Migration(migrations.Migration):
    dependencies = [("memories", "0008_identifiers"), ("repositories", "0002_release_0_2")]

    operations = [migrations.RunPython(carry_over, migrations.RunPython.noop)]
