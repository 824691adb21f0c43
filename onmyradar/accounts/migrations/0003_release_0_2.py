import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_connection"),
        ("agents", "0003_release_0_2"),
        ("squads", "0002_release_0_2"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="agents",
            field=models.ManyToManyField(related_name="+", to="agents.agent"),
        ),
        migrations.AddField(
            model_name="connection",
            name="is_for_some_agents",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="connection",
            name="is_read_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="invitation",
            name="company",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="squads.company"
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="uses_left",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="token",
            name="agents",
            field=models.ManyToManyField(related_name="+", to="agents.agent"),
        ),
        migrations.AddField(
            model_name="token",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="is_for_some_agents",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="token",
            name="is_read_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="user",
            name="time_zone",
            field=models.CharField(blank=True, default="", help_text="Blank for the server's.", max_length=64),
        ),
    ]
