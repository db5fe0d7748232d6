"""Invitations and API tokens. Only a hash of each secret is stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

INVITATION_LIFETIME = timedelta(days=7)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Secret(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.pk}"

    @classmethod
    def issue(cls, **fields: Any) -> str:
        """Create one, and return its secret, which cannot be recovered later."""
        secret = secrets.token_hex(20)
        cls._default_manager.create(digest=digest_of(secret), **fields)
        return secret


class Invitation(Secret):
    """A link that creates one account. It is deleted when it is used."""

    for_administrator = models.BooleanField(default=False)

    @classmethod
    def open(cls) -> models.QuerySet["Invitation"]:
        return cls._default_manager.filter(created__gt=timezone.now() - INVITATION_LIFETIME)


class ApiToken(Secret):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
