from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('briefs', '0004_former_bindings'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='brief',
            name='redacted_at',
        ),
    ]
