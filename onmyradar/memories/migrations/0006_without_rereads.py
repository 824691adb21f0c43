from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('memories', '0005_when_last_given'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='memory',
            name='redacted_at',
        ),
    ]
