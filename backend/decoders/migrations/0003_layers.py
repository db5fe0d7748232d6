from django.db import migrations

from backend.storage.moving import MoveModel


class Migration(migrations.Migration):
    dependencies = [("decoders", "0002_safe_by_default"), ("datasets", "0001_layers")]

    operations = [
        MoveModel(
            "setups.Decoder",
            "decoders.DecoderRow",
            db_table="decoders_decoder",
            verbose_name="decoder",
        ),
    ]
