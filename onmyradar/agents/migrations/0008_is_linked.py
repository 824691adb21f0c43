from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0007_tallies'),
    ]

    operations = [
        migrations.AddField(
            model_name='agent',
            name='is_linked',
            field=models.BooleanField(default=False, help_text='It has a repository. This spares each write a query.'),
        ),
    ]
