"""Have `backend.upkeep.upgrading` rewrite the decoders and pairs that earlier releases stored."""

from typing import Any

from django.db import migrations


def mark(apps: Any, schema_editor: Any) -> None:
    setups = apps.get_model("setups.SetupRow").objects.using(schema_editor.connection.alias)
    setups.update(needs_upgrade=True)


class Migration(migrations.Migration):
    dependencies = [("decoders", "0003_layers"), ("setups", "0006_layers")]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
