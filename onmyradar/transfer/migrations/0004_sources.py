import django.db.models.deletion
from django.db import migrations, models

CASCADE = django.db.models.deletion.CASCADE


class Migration(migrations.Migration):
    dependencies = [("transfer", "0003_release_0_2")]

    operations = [
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("place", models.TextField(blank=True, help_text="Its path. An upload has none.")),
                ("imported_at", models.DateTimeField(help_text="When an import of it last changed anything.")),
                (
                    "agent",
                    models.ForeignKey(null=True, on_delete=CASCADE, related_name="import_sources", to="agents.agent"),
                ),
                ("company", models.ForeignKey(null=True, on_delete=CASCADE, related_name="+", to="squads.company")),
            ],
        ),
        migrations.AddField(
            model_name="fingerprint",
            name="source",
            field=models.ForeignKey(null=True, on_delete=CASCADE, related_name="fingerprints", to="transfer.source"),
        ),
        migrations.AddField(
            model_name="fingerprint",
            name="name_digest",
            field=models.CharField(default="", help_text="Of the path without its folders.", max_length=64),
        ),
        migrations.AddField(
            model_name="fingerprint",
            name="body_digest",
            field=models.CharField(default="", help_text="Of the type and the body.", max_length=64),
        ),
        migrations.AddField(
            model_name="documentprint",
            name="source",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="transfer.source"
            ),
        ),
    ]
