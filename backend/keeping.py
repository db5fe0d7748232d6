"""Who sees a stored thing, and whether it is in the bin."""

from django.contrib.auth.models import User
from django.db import models

KEPT = models.Q(deleted=None)


class Kept(models.Model):
    """Deleting it only moves it to the bin."""

    deleted = models.DateTimeField(null=True)

    class Meta:
        abstract = True


def visible_to(user: User) -> models.Q:
    """For rows that have an owner and may be private."""
    return KEPT if user.is_superuser else KEPT & (models.Q(private=False) | models.Q(owner=user))
