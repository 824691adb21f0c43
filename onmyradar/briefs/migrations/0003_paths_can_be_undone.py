from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("briefs", "0002_release_0_2"),
    ]

    operations = [
        migrations.AddField(
            model_name="binding",
            name="former_choice",
            field=models.JSONField(default=dict, help_text="Of paths, before that session. For undoing it."),
        ),
        migrations.AddField(
            model_name="binding",
            name="paths_chosen_in",
            field=models.CharField(blank=True, default="", help_text="The load session, if any.", max_length=32),
        ),
    ]
