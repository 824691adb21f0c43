import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_release_0_2"),
        ("repositories", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="repository",
            name="listed_head",
            field=models.CharField(
                blank=True, default="", help_text="The commit that `paths` describes.", max_length=64
            ),
        ),
        migrations.AlterField(
            model_name="repository",
            name="branch",
            field=models.CharField(help_text="Blank until a check finds the default one.", max_length=200),
        ),
        migrations.CreateModel(
            name="AgentLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "checked_head",
                    models.CharField(blank=True, help_text="What its memories were last compared with.", max_length=64),
                ),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="repository_link", to="agents.agent"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="repositories.repository"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KnownPath",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("name", models.CharField(max_length=255)),
                (
                    "sort",
                    models.CharField(
                        choices=[
                            ("file", "File"),
                            ("folder", "Folder"),
                            ("symlink", "Symlink"),
                            ("submodule", "Submodule"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "leads_to",
                    models.TextField(blank=True, help_text="A symlink's target, or where git thinks that this moved."),
                ),
                ("now_at", models.TextField(blank=True, help_text="Where it is today, after every move.")),
                ("removed_at", models.DateTimeField(null=True)),
                ("commit", models.CharField(blank=True, help_text="Its short id and subject.", max_length=200)),
                (
                    "repository",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="paths",
                        to="repositories.repository",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["repository", "name"], name="known_path_by_name")],
            },
        ),
    ]
