import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import onmyradar.core.clock


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_trust"),
        ("squads", "0002_release_0_2"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AlsoRead",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.CreateModel(
            name="FormerAddress",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Given",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("listener", models.CharField(help_text="A digest of the subagent's id, if any.", max_length=32)),
                ("key", models.CharField(help_text="The noun and id of a memory or brief.", max_length=40)),
            ],
        ),
        migrations.CreateModel(
            name="Reread",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=12)),
                ("identity", models.CharField(max_length=48)),
            ],
        ),
        migrations.CreateModel(
            name="TeamShare",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "prompt_access",
                    models.CharField(
                        choices=[("none", "None"), ("view", "View"), ("edit", "Edit")], default="view", max_length=4
                    ),
                ),
                (
                    "memory_access",
                    models.CharField(
                        choices=[("none", "None"), ("view", "View"), ("edit", "Edit")], default="none", max_length=4
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="editors_settle",
            field=models.BooleanField(default=False, help_text="An editor's Keep counts as the owner's does."),
        ),
        migrations.AddField(
            model_name="grant",
            name="is_hidden",
            field=models.BooleanField(default=False, help_text="The person has taken the agent off their lists."),
        ),
        migrations.AddField(
            model_name="historicalprompt",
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
            model_name="historicalprompt",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="historicalprompt",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AddField(
            model_name="loadsession",
            name="branch",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="loadsession",
            name="conversation",
            field=models.CharField(blank=True, default="", help_text="A digest of the client's id.", max_length=32),
        ),
        migrations.AddField(
            model_name="loadsession",
            name="task",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="loadsession",
            name="used_on",
            field=models.DateField(
                default=onmyradar.core.clock.today, help_text="A day, so that few reads have to write it."
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="redacted_at",
            field=models.DateTimeField(help_text="When text was last erased from the current revision.", null=True),
        ),
        migrations.AddField(
            model_name="prompt",
            name="words_author",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AddField(
            model_name="sessionchange",
            name="is_settled",
            field=models.BooleanField(default=False, help_text="Reviewed for everyone."),
        ),
        migrations.AddField(
            model_name="sessionchange",
            name="is_taken_back",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="sessionchange",
            name="request",
            field=models.CharField(
                blank=True, default="", help_text="Digests, by which a retry is known.", max_length=48
            ),
        ),
        migrations.AddIndex(
            model_name="sessionchange",
            index=models.Index(
                condition=models.Q(("is_settled", False)), fields=["session", "id"], name="unsettled_changes"
            ),
        ),
        migrations.AddConstraint(
            model_name="loadsession",
            constraint=models.UniqueConstraint(
                condition=models.Q(("conversation", ""), _negated=True),
                fields=("conversation", "agent", "user"),
                name="one_session_per_conversation",
            ),
        ),
        migrations.AddField(
            model_name="alsoread",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="also_reads", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="alsoread",
            name="source",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"),
        ),
        migrations.AddField(
            model_name="formeraddress",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="former_addresses", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="formeraddress",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="given",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.loadsession"
            ),
        ),
        migrations.AddField(
            model_name="reread",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.loadsession"
            ),
        ),
        migrations.AddField(
            model_name="teamshare",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="team_shares", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="teamshare",
            name="company",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="squads.company"
            ),
        ),
        migrations.AddConstraint(
            model_name="alsoread",
            constraint=models.UniqueConstraint(fields=("agent", "source"), name="also_read_once"),
        ),
        migrations.AddConstraint(
            model_name="given",
            constraint=models.UniqueConstraint(fields=("session", "listener", "key"), name="given_once"),
        ),
        migrations.AddConstraint(
            model_name="teamshare",
            constraint=models.UniqueConstraint(fields=("agent", "company"), name="one_share_per_company"),
        ),
        migrations.AddConstraint(
            model_name="teamshare",
            constraint=models.UniqueConstraint(
                condition=models.Q(("company", None)), fields=("agent",), name="one_share_with_everyone"
            ),
        ),
    ]
