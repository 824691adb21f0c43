import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("briefs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="binding",
            name="awaited",
            field=models.CharField(
                blank=True, default="", help_text="The baseline, once the branch has it.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="binding",
            name="baseline_branch",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="binding",
            name="checked_generation",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="binding",
            name="former_baseline",
            field=models.CharField(blank=True, default="", help_text="For undoing a session.", max_length=64),
        ),
        migrations.AddField(
            model_name="binding",
            name="held_warning",
            field=models.JSONField(default=dict, help_text="Findings that a change of text or paths must not lift."),
        ),
        migrations.AddField(
            model_name="binding",
            name="is_by_link",
            field=models.BooleanField(default=False, help_text="It ends when its agent is unlinked."),
        ),
        migrations.AddField(
            model_name="binding",
            name="takes_named_paths",
            field=models.BooleanField(default=False, help_text="From the body, until someone chooses others."),
        ),
        migrations.AddField(
            model_name="binding",
            name="verified_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="binding",
            name="verified_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="binding",
            name="verified_in",
            field=models.CharField(blank=True, default="", help_text="The load session, for an agent.", max_length=32),
        ),
        migrations.AddField(
            model_name="binding",
            name="verified_with",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AddField(
            model_name="brief",
            name="redacted_at",
            field=models.DateTimeField(help_text="When text was last erased from the current revision.", null=True),
        ),
        migrations.AddField(
            model_name="brief",
            name="words_author",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="brief",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="brief",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AddField(
            model_name="historicalbrief",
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
            model_name="historicalbrief",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="historicalbrief",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AlterField(
            model_name="binding",
            name="generation",
            field=models.PositiveIntegerField(default=0, help_text="Counts the changes that call for a new check."),
        ),
    ]
