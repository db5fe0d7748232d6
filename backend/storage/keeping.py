"""Whether a stored thing is in the bin."""

from django.db import models

KEPT = models.Q(deleted=None)


class Kept(models.Model):
    """Deleting it only moves it to the bin."""

    deleted = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def in_bin(self) -> bool:
        return self.deleted is not None
