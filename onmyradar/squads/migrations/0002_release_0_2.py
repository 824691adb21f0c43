import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("squads", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="company",
            name="former_owners",
            field=models.ManyToManyField(
                help_text="So that `owner/name` keeps working.", related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="historicallayer",
            name="words_author",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="historicallayer",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="historicallayer",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AddField(
            model_name="layer",
            name="redacted_at",
            field=models.DateTimeField(help_text="When text was last erased from the current revision.", null=True),
        ),
        migrations.AddField(
            model_name="layer",
            name="words_author",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="layer",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="layer",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
    ]
