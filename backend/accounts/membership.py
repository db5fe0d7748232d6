"""Members come and go: invitations, resets, promotion and deactivation."""

from axes.utils import reset as lift_lock_out
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from backend.accounts.models import Invitation, PasswordReset
from backend.errors import ConflictError

_ADMINISTRATORS = User.objects.filter(is_superuser=True, is_active=True)


def invite(issuer: User | None = None, *, for_administrator: bool = False) -> str:
    """The path of a new one-time link."""
    secret = Invitation.issue(issuer=issuer, for_administrator=for_administrator)
    return reverse("join", args=[secret])


def invite_first_administrator() -> str | None:
    """A link if nobody administers the site yet. It replaces those of earlier starts."""
    if _ADMINISTRATORS.exists():
        return None
    Invitation.objects.filter(for_administrator=True).delete()
    return invite(for_administrator=True)


@transaction.atomic
def offer_reset(user: User, issuer: User) -> str:
    """The path of a one-time link, which replaces any earlier one."""
    if not user.is_active:
        raise ConflictError(f"{user} is deactivated. Reactivate them first.")
    user.resets.all().delete()
    return reverse("reset", args=[PasswordReset.issue(user=user, issuer=issuer)])


def _end_access(user: User) -> None:
    user.tokens.all().delete()
    user.resets.all().delete()
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()


def after_reset(user: User) -> None:
    """Whoever had the old password keeps nothing that it gave them, and its owner may log in."""
    _end_access(user)
    lift_lock_out(username=user.username)


@transaction.atomic
def change(user: User, **fields: bool) -> None:
    """`fields` are `is_active` and `is_superuser`. Their work stays as it is."""
    had_administrator = _ADMINISTRATORS.exists()
    User.objects.filter(pk=user.pk).update(**fields)
    user.refresh_from_db()
    if had_administrator and not _ADMINISTRATORS.exists():
        raise ConflictError(f"{user} is the last administrator. Promote someone else first.")
    if not user.is_active:
        _end_access(user)
    if not (user.is_active and user.is_superuser):
        Invitation.objects.filter(issuer=user).delete()
        PasswordReset.objects.filter(issuer=user).delete()
