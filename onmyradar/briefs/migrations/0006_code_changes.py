from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('briefs', '0005_without_rereads'),
    ]

    operations = [
        migrations.AddField(
            model_name='binding',
            name='code_changes',
            field=models.JSONField(default=list, help_text='Each is a phrase for the reader.'),
        ),
        migrations.AddField(
            model_name='binding',
            name='tracks',
            field=models.JSONField(default=dict, help_text='The stated values and `Track` of each name.'),
        ),
        migrations.AddField(
            model_name='binding',
            name='tracks_from',
            field=models.CharField(blank=True, default='', help_text='A baseline.', max_length=64),
        ),
    ]
