from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def check_again(apps: Any, schema_editor: Any) -> None:
    """Paths now follow the body, so a finding may be wrong although neither brief nor branch has changed."""
    bindings = apps.get_model("briefs", "Binding").objects.using(schema_editor.connection.alias)
    bindings.filter(takes_named_paths=True).update(checked_generation=None)


class Migration(migrations.Migration):
    dependencies = [
        ("briefs", "0003_paths_can_be_undone"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FormerBinding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("paths", models.JSONField(default=list, help_text="What the brief covers; empty for everything.")),
                (
                    "baseline",
                    models.CharField(blank=True, help_text="Blank until a check has taken one.", max_length=64),
                ),
                (
                    "takes_named_paths",
                    models.BooleanField(default=False, help_text="From the body, until someone chooses others."),
                ),
                (
                    "paths_chosen_in",
                    models.CharField(blank=True, default="", help_text="The load session, if any.", max_length=32),
                ),
                (
                    "former_choice",
                    models.JSONField(default=dict, help_text="Of paths, before that session. For undoing it."),
                ),
                ("baseline_branch", models.CharField(blank=True, default="", max_length=200)),
                (
                    "awaited",
                    models.CharField(
                        blank=True, default="", help_text="The baseline, once the branch has it.", max_length=64
                    ),
                ),
                (
                    "former_baseline",
                    models.CharField(blank=True, default="", help_text="For undoing a session.", max_length=64),
                ),
                ("verified_with", models.CharField(blank=True, default="", max_length=60)),
                (
                    "verified_in",
                    models.CharField(
                        blank=True, default="", help_text="The load session, for an agent.", max_length=32
                    ),
                ),
                ("verified_at", models.DateTimeField(null=True)),
                (
                    "held_warning",
                    models.JSONField(default=dict, help_text="Findings that a change of text or paths must not lift."),
                ),
                ("location", models.TextField(help_text="As `locations.identity` gives it, without credentials.")),
                (
                    "brief",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="former_bindings", to="briefs.brief"
                    ),
                ),
                (
                    "verified_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunPython(check_again, migrations.RunPython.noop),
    ]
