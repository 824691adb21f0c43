import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0004_fill_mentions"),
    ]

    operations = [
        migrations.AddField(
            model_name="arrivals",
            name="last_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="By a hook, or as a pinned memory."
            ),
        ),
    ]
