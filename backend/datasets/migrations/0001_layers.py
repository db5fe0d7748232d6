from django.db import migrations

from backend.storage.moving import MoveModel


class Migration(migrations.Migration):
    dependencies = [("setups", "0006_layers")]

    operations = [
        MoveModel("setups.Dataset", "datasets.Dataset"),
    ]
