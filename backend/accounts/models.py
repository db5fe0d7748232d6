"""Invitations, password resets and API tokens. Only a hash of each secret is stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone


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


class Link(Secret):
    """It works once, and is deleted when it is used."""

    lifetime: ClassVar[timedelta]
    #: It ends when they no longer administer. None, if the server printed it.
    issuer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )

    class Meta:
        abstract = True

    @classmethod
    def open(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(created__gt=timezone.now() - cls.lifetime)


class Invitation(Link):
    """A link that creates one account."""

    lifetime = timedelta(days=7)
    for_administrator = models.BooleanField(default=False)


class PasswordReset(Link):
    """A link that sets a member's password."""

    lifetime = timedelta(days=1)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="resets")


class ApiToken(Secret):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
