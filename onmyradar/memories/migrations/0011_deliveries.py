import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0009_proposals'),
        ('memories', '0010_until_and_replaces'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Use',
            fields=[
                ('memory', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='use', serialize=False, to='memories.memory')),
                ('recalls', models.PositiveIntegerField(default=0)),
                ('arrivals', models.PositiveIntegerField(default=0, help_text='Hooks gave it unasked.')),
                ('last_at', models.DateTimeField(help_text='In any way, also as a pinned memory.')),
                ('last_recalled_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('client', models.CharField(blank=True, max_length=60)),
                ('session_id', models.CharField(help_text='This stands for the conversation.', max_length=32)),
                ('moment', models.CharField(choices=[('prompt', 'Prompt'), ('file', 'File'), ('command', 'Command'), ('failure', 'Failure'), ('stop', 'Stop first'), ('recall', 'Recall')], max_length=8)),
                ('at', models.DateTimeField(db_index=True)),
                ('is_from_another', models.BooleanField(help_text="Another person's model wrote the text.")),
                ('memory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='memories.memory')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name_plural': 'deliveries',
            },
        ),
        migrations.CreateModel(
            name='WeeklyUse',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('week', models.DateField(help_text='Its Monday.')),
                ('moment', models.CharField(choices=[('prompt', 'Prompt'), ('file', 'File'), ('command', 'Command'), ('failure', 'Failure'), ('stop', 'Stop first'), ('recall', 'Recall')], max_length=8)),
                ('deliveries', models.PositiveIntegerField()),
                ('from_others', models.PositiveIntegerField()),
                ('conversations', models.PositiveIntegerField(help_text='Those whose first of the week this was.')),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='agents.agent')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['session_id', 'at'], name='delivery_of_session'),
        ),
        migrations.AddConstraint(
            model_name='weeklyuse',
            constraint=models.UniqueConstraint(fields=('agent', 'week', 'user', 'moment'), name='one_weekly_use'),
        ),
    ]
