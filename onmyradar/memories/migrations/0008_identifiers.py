from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0008_is_linked'),
        ('memories', '0007_when_and_stop_first'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='memory',
            name='memory_index_line',
        ),
        migrations.AddField(
            model_name='memory',
            name='code_changed',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='memory',
            name='from_branch',
            field=models.CharField(blank=True, default='', max_length=200),
        ),
        migrations.AddField(
            model_name='mention',
            name='branch',
            field=models.CharField(blank=True, default='', help_text='Until it has arrived.', max_length=200),
        ),
        migrations.AddField(
            model_name='mention',
            name='is_identifier',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='mention',
            name='is_imported',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='mention',
            name='mark',
            field=models.CharField(blank=True, choices=[('missing-file', 'Missing file'), ('code-changed', 'Code changed'), ('from-branch', 'From a branch')], default='', max_length=12),
        ),
        migrations.AddField(
            model_name='mention',
            name='stated',
            field=models.JSONField(default=list, help_text='What the text may give as its value.'),
        ),
        migrations.AddField(
            model_name='mention',
            name='track',
            field=models.JSONField(help_text="An identifier's `Track`, once it is checked.", null=True),
        ),
        migrations.AddField(
            model_name='mention',
            name='written_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name='mention',
            name='path',
            field=models.TextField(help_text='Or the identifier.'),
        ),
        migrations.AddIndex(
            model_name='memory',
            index=models.Index(fields=['agent', 'deleted_at', 'changed_at', 'name', 'type', 'revision', 'description', 'writer', 'pinned', 'from_owner', 'suspect', 'missing_file', 'code_changed', 'from_branch', 'size', 'created_at'], name='memory_index_line'),
        ),
    ]
