from django.db import migrations, models

from backend.storage.moving import MoveModel


class Migration(migrations.Migration):
    dependencies = [
        ("setups", "0005_safe_by_default"),
        ("decoders", "0002_safe_by_default"),
        ("experiments", "0006_earlier_rows"),
    ]

    operations = [
        MoveModel("setups.Setup", "setups.SetupRow", db_table="setups_setup", verbose_name="setup"),
        migrations.AlterField(
            "setuprow",
            "job",
            models.OneToOneField("jobs.job", models.PROTECT, null=True, related_name="setup"),
        ),
    ]
