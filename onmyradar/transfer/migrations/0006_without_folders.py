import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("transfer", "0005_sources_of_past_imports")]

    operations = [
        migrations.RemoveConstraint(model_name="fingerprint", name="one_print_per_part"),
        migrations.RemoveField(model_name="fingerprint", name="folder"),
        migrations.RemoveField(model_name="documentprint", name="folder"),
        migrations.RemoveField(model_name="documentprint", name="revision"),
        migrations.DeleteModel(name="TreeOrigin"),
        migrations.AlterField(
            model_name="fingerprint",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="fingerprints", to="transfer.source"
            ),
        ),
        migrations.AlterField(
            model_name="fingerprint",
            name="revision",
            field=models.PositiveIntegerField(help_text="The memory's, as the file wrote it. 0 if the file did not."),
        ),
        migrations.AddConstraint(
            model_name="fingerprint",
            constraint=models.UniqueConstraint(
                fields=("source", "agent", "path_digest", "part"), name="one_print_of_a_part"
            ),
        ),
    ]
