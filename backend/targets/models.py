from collections.abc import Sequence

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from backend.setups.models import Setup
from backend.stored import WithArrays, new_file


class Target(WithArrays):
    """A wanted activity map. Its file holds `rates_hz`, and `pattern` if one evoked it."""

    setup = models.ForeignKey(Setup, models.PROTECT, related_name="targets")
    name = models.CharField(max_length=200)
    #: Samples have no owner.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    has_pattern = models.BooleanField()
    #: Whether it is one of the fixed targets on which all decoders are compared.
    on_leaderboard = models.BooleanField(default=False)
    #: Everything that was done to the file's values, in words.
    notes = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def store(
        cls,
        setup: Setup,
        name: str,
        rates_hz: np.ndarray,
        pattern: np.ndarray | None = None,
        owner: User | None = None,
        notes: Sequence[str] = (),
        *,
        on_leaderboard: bool = False,
    ) -> "Target":
        arrays = {"rates_hz": rates_hz} | ({} if pattern is None else {"pattern": pattern})
        with new_file("targets", **arrays) as file:
            return cls.objects.create(
                setup=setup,
                name=name,
                owner=owner,
                has_pattern=pattern is not None,
                on_leaderboard=on_leaderboard,
                notes=list(notes),
                file=file,
            )
