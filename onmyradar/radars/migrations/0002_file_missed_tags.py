from typing import Any

from django.db import migrations

from onmyradar.radars import tags


def file_missed(apps: Any, schema_editor: Any) -> None:
    """File the posted blips under tags such as #feb and #2fa, which earlier releases did not take for tags."""
    database = schema_editor.connection.alias
    Tag = apps.get_model("radars", "Tag")
    posted = apps.get_model("radars", "Blip").objects.using(database).filter(source="", body__contains="#")
    for blip in posted.prefetch_related("tags").iterator(100):
        filed = {tag.name for tag in blip.tags.all()}
        missed = [name for name in tags.typed_in(blip.body) if name not in filed]
        Tag.objects.using(database).bulk_create(Tag(blip_id=blip.pk, name=name) for name in missed)


class Migration(migrations.Migration):
    dependencies = [("radars", "0001_initial")]

    operations = [migrations.RunPython(file_missed, migrations.RunPython.noop)]
