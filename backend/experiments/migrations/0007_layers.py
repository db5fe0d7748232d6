from django.db import migrations, models

from backend.storage.moving import MoveModel


class Migration(migrations.Migration):
    dependencies = [("experiments", "0006_earlier_rows"), ("decoders", "0003_layers")]

    operations = [
        MoveModel("experiments.Recording", "experiments.Result"),
        migrations.AlterField(
            "result",
            "entry",
            models.ForeignKey("experiments.entry", models.CASCADE, related_name="results"),
        ),
    ]
