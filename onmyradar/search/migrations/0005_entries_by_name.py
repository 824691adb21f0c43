from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0004_terms_by_scope"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["name", "scope"], name="search_entry_name"),
        ),
    ]
