from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0005_redacted_strings'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='prompt',
            name='redacted_at',
        ),
        migrations.DeleteModel(
            name='Reread',
        ),
    ]
