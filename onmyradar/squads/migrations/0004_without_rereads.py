from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('squads', '0003_end_lapsed_shares'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='layer',
            name='redacted_at',
        ),
    ]
