from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0002_engines"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="entry",
            name="brief",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="layer",
        ),
        migrations.RemoveField(
            model_name="entry",
            name="memory",
        ),
        migrations.AddField(
            model_name="embedding",
            name="digests",
            field=models.BinaryField(
                help_text="Of each passage. While pending, both are an earlier text's.", null=True
            ),
        ),
        migrations.CreateModel(
            name="ChangeNumber",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("scope", models.CharField(max_length=32)),
            ],
            options={
                "indexes": [models.Index(fields=["scope", "number"], name="search_change_of_scope")],
            },
        ),
        migrations.CreateModel(
            name="Lexicon",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scope", models.CharField(max_length=32)),
                ("initial", models.CharField(blank=True, max_length=1)),
                ("terms", models.TextField(help_text="Each between spaces: ` deploy docker `.")),
            ],
            options={
                "indexes": [models.Index(fields=["scope", "initial"], name="search_lexicon_initial")],
            },
        ),
    ]
