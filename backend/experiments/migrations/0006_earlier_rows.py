"""Fill in the new columns, as far as no stored file has to be read. See `backend.upkeep`."""

from typing import Any

from django.db import migrations
from django.db.models import Q


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    rows("setups.Setup").update(needs_upgrade=True)
    tags, entries = rows("experiments.Tag"), rows("experiments.Entry")
    for name in set(tags.values_list("name", flat=True)):
        tags.filter(name=name).update(key=name.casefold())
    partly = entries.filter(target__has_region=True).values("experiment")
    regional = Q(limits__has_key="region") | Q(pk__in=partly)
    rows("experiments.Experiment").filter(regional).update(regional=True)
    came = entries.filter(Q(experiment__imported=True) | Q(experiment__percept__isnull=False))
    rows("targets.Target").filter(pk__in=came.values("target")).update(attached=True)
    # Nobody noted who asked for a pattern, so everyone keeps those that no private work uses.
    secret = entries.filter(experiment__private=True).exclude(pattern=None).values("pattern")
    patterns = rows("experiments.Pattern").exclude(pk__in=secret).values_list("pk", flat=True)
    asking = apps.get_model("experiments.Pattern").askers.through
    for user in rows("auth.User").values_list("pk", flat=True):
        asking.objects.using(schema_editor.connection.alias).bulk_create(
            asking(pattern_id=pattern, user_id=user) for pattern in patterns
        )


class Migration(migrations.Migration):
    dependencies = [("experiments", "0005_safe_by_default"), ("vision", "0002_safe_by_default")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
