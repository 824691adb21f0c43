import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_release_0_2"),
        ("memories", "0002_trust"),
        ("repositories", "0002_release_0_2"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Arrivals",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="arrivals",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("count", models.PositiveIntegerField(default=0)),
            ],
            options={
                "verbose_name_plural": "arrivals",
            },
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("name", models.CharField(db_index=True, max_length=255)),
                ("is_deliberate", models.BooleanField(default=False, help_text="A person knows that it is gone.")),
            ],
        ),
        migrations.RemoveIndex(
            model_name="memory",
            name="memory_index_line",
        ),
        migrations.AddField(
            model_name="alias",
            name="merged_from",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="memories.memory"
            ),
        ),
        migrations.AddField(
            model_name="historicalmemory",
            name="from_owner",
            field=models.BooleanField(default=False, help_text="The owner wrote or imported this text, or its start."),
        ),
        migrations.AddField(
            model_name="historicalmemory",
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
            model_name="historicalmemory",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="historicalmemory",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AddField(
            model_name="memory",
            name="missing_file",
            field=models.BooleanField(default=False, help_text="One of its mentions is marked."),
        ),
        migrations.AddField(
            model_name="memory",
            name="redacted_at",
            field=models.DateTimeField(help_text="When text was last erased from the current revision.", null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="words_author",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="words_kind",
            field=models.CharField(
                choices=[("person", "Person"), ("agent", "Agent"), ("import", "Import")],
                default="person",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="words_tool",
            field=models.CharField(blank=True, default="", max_length=60),
        ),
        migrations.AlterField(
            model_name="memory",
            name="from_owner",
            field=models.BooleanField(default=False, help_text="The owner wrote or imported this text, or its start."),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=[
                    "agent",
                    "deleted_at",
                    "changed_at",
                    "name",
                    "type",
                    "revision",
                    "description",
                    "writer",
                    "pinned",
                    "from_owner",
                    "suspect",
                    "missing_file",
                    "size",
                    "created_at",
                ],
                name="memory_index_line",
            ),
        ),
        migrations.AddField(
            model_name="mention",
            name="memory",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="mentions", to="memories.memory"
            ),
        ),
        migrations.AddField(
            model_name="mention",
            name="missing",
            field=models.ForeignKey(
                help_text="Its mark.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="repositories.knownpath",
            ),
        ),
    ]
