from typing import Any

from django.db import migrations, models

_DROP_ENGINE = {
    "sqlite": [
        "DROP TRIGGER IF EXISTS search_entry_added",
        "DROP TRIGGER IF EXISTS search_entry_removed",
        "DROP TABLE search_postings",
        "DROP TABLE search_terms",
    ],
    "postgresql": [
        "DROP INDEX search_entry_tokens",
        "DROP FUNCTION search_postings",
        "DROP FUNCTION search_tokens",
    ],
}


def drop_engine(apps: Any, editor: Any) -> None:
    for statement in _DROP_ENGINE[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0005_entries_by_name")]

    operations = [
        migrations.RunPython(drop_engine),
        migrations.DeleteModel(name="Lexicon"),
        migrations.RemoveIndex(model_name="entry", name="search_entry_name"),
        migrations.RemoveIndex(model_name="entry", name="search_entry_scope"),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["scope", "id"], name="search_entry_ids"),
        ),
        migrations.CreateModel(
            name="SavedSegment",
            fields=[
                ("scope", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("change_number", models.TextField()),
                ("entries", models.JSONField()),
                ("terms", models.TextField()),
                ("term_starts", models.BinaryField()),
                ("posting_starts", models.BinaryField()),
                ("places", models.BinaryField()),
                ("weights", models.BinaryField()),
            ],
        ),
    ]
