from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_safe_by_default")]

    operations = [
        migrations.AddField("job", "in_line_since", models.DateTimeField(default=timezone.now)),
        # Releases up to 0.4.0 mirrored the queued jobs in django-tasks' table.
        migrations.RunSQL(
            [
                "DROP TABLE IF EXISTS django_tasks_database_dbtaskresult",
                "DELETE FROM django_migrations WHERE app = 'django_tasks_database'",
            ],
            migrations.RunSQL.noop,
        ),
    ]
