from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, cast

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from backend.setups.models import SetupRow
from backend.storage.files import WithArrays, new_file
from backend.storage.keeping import Kept
from decoder.target_kinds import TARGET_KINDS, TargetKind
from simulation import storage
from simulation.vision.films import Grating, Scene


def checksum_of(rates_hz: np.ndarray) -> str:
    return storage.checksum([np.ascontiguousarray(rates_hz, "<f4")])


def arrays_of(
    rates_hz: np.ndarray,
    pattern: np.ndarray | None,
    seen: Scene | None,
    region: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """What a target's file holds."""
    arrays = {"rates_hz": rates_hz, "pattern": pattern, "region": region, "picture": seen}
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


class Target(WithArrays, Kept):
    """A wanted map. Its file holds `rates_hz`, and maybe a `pattern`, `region` or `picture`."""

    setup = models.ForeignKey(SetupRow, models.PROTECT, related_name="targets")
    name = models.CharField(max_length=200)
    #: Samples have no owner.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    private = models.BooleanField(default=False)
    kind = models.CharField(max_length=10, choices=TARGET_KINDS.items(), default="mean")
    #: Of its rates, to tell whether a sample that was lost has been made again exactly.
    checksum = models.CharField(max_length=16, blank=True)
    #: Whether it came with an experiment, in a bundle or for a percept, and goes with the last.
    attached = models.BooleanField(default=False)
    #: Whether a known pattern evoked it.
    has_pattern = models.BooleanField()
    #: Whether it is the map of seeing a picture, simulated or predicted.
    has_picture = models.BooleanField(default=False)
    #: The fields of the `Grating` whose map it is, if any.
    grating = models.JSONField(null=True)
    #: Whether it covers only some of the bins.
    has_region = models.BooleanField(default=False)
    #: The name of the file that it was read from.
    source = models.CharField(max_length=200, blank=True)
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
        setup: SetupRow,
        name: str,
        rates_hz: np.ndarray,
        pattern: np.ndarray | None = None,
        owner: User | None = None,
        notes: Sequence[str] = (),
        *,
        kind: TargetKind,
        region: np.ndarray | None = None,
        seen: Scene | None = None,
        **fields: Any,
    ) -> Target:
        with new_file("targets", **(arrays := arrays_of(rates_hz, pattern, seen, region))) as file:
            return cls.objects.create(
                setup=setup,
                name=name,
                owner=owner,
                kind=kind,
                checksum=checksum_of(rates_hz),
                has_pattern=pattern is not None,
                has_region=region is not None,
                has_picture="picture" in arrays,
                grating=asdict(seen) if isinstance(seen, Grating) else None,
                notes=list(notes),
                file=file,
                **fields,
            )

    @property
    def stated_kind(self) -> TargetKind:
        return cast(TargetKind, self.kind)

    def region(self) -> np.ndarray | None:
        return self.array("region") if self.has_region else None

    def scene(self) -> Scene | None:
        """What the eye saw, if that made it."""
        if self.grating:
            return Grating(**self.grating)
        return self.array("picture") if self.has_picture else None

    def masked_hz(self) -> np.ndarray:
        """With NaN outside its region."""
        rates_hz, region = self.array("rates_hz"), self.region()
        return rates_hz if region is None else np.where(region, rates_hz, np.float32(np.nan))
