from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("targets", "0004_safe_by_default"),
    ]

    operations = [
        migrations.AddField(
            model_name="target",
            name="grating",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="target",
            name="has_picture",
            field=models.BooleanField(default=False),
        ),
    ]
