from typing import Any

from django.db import migrations

from onmyradar.core import limits, paths


def fill(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    Mention = apps.get_model("memories", "Mention")
    memories = apps.get_model("memories", "Memory").objects.using(database)
    for pk, *texts in memories.values_list("pk", "description", "full_description", "body").iterator(100):
        named = [path for path in paths.named_in("\n".join(texts)) if len(path) <= limits.PATH_CHARS]
        rows = [Mention(memory_id=pk, path=path, name=paths.last_name(path)) for path in named]
        Mention.objects.using(database).bulk_create(rows[: limits.PATHS_PER_MEMORY])


class Migration(migrations.Migration):
    dependencies = [("memories", "0003_release_0_2")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
