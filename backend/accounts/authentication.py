"""Recognising the holder of a token, or of a session on a socket."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, parse_cookie
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from backend.accounts.models import ApiToken, digest_of


def _token_holder(secret: str) -> User | None:
    token = (
        ApiToken.objects.filter(digest=digest_of(secret), user__is_active=True)
        .select_related("user")
        .first()
    )
    return token.user if token else None


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := _token_holder(key):
            return user, None
        raise AuthenticationFailed("This token is unknown or has been revoked.")


def member(request: HttpRequest) -> User:
    """The user of a request that has passed the login check."""
    assert isinstance(request.user, User)
    return request.user


def may_control(request: HttpRequest, owner: User | None) -> bool:
    return member(request) == owner or member(request).is_superuser


def require_administrator(request: HttpRequest) -> None:
    if not member(request).is_superuser:
        raise PermissionDenied("Only an administrator can do that.")


def require_control(request: HttpRequest, owner: User | None) -> None:
    if not may_control(request, owner):
        raise PermissionDenied("Only its owner or an administrator can do that.")


def user_of(scope: Mapping[str, Any]) -> User | None:
    """Who opens a socket or sends an upload, by a token or by a session from our own pages."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    scheme, _, secret = headers.get(b"authorization", "").partition(" ")
    if scheme.lower() == "token":
        return _token_holder(secret.strip())
    origin = headers.get(b"origin", "")
    if origin not in settings.CSRF_TRUSTED_ORIGINS and urlsplit(origin).netloc != headers.get(
        b"host"
    ):
        return None
    request, cookies = HttpRequest(), parse_cookie(headers.get(b"cookie", ""))
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    return user if isinstance(user := get_user(request), User) else None
