"""The pages that one-time links lead to."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from backend.accounts.membership import after_reset
from backend.accounts.models import Invitation, PasswordReset, digest_of


def _welcome(request: HttpRequest, user: User) -> HttpResponse:
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("workbench")


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent.html", status=404)


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitations = Invitation.open().filter(digest=digest_of(secret))
    if (invitation := invitations.first()) is None:
        return _spent(request)
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    user = form.save(commit=False)
    user.is_superuser = invitation.for_administrator
    with transaction.atomic():
        if not invitations.delete()[0]:
            return _spent(request)
        user.save()
    return _welcome(request, user)


@login_not_required
@never_cache
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    links = PasswordReset.open().filter(digest=digest_of(secret))
    if (link := links.first()) is None:
        return _spent(request)
    form = SetPasswordForm(link.user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/reset.html", {"form": form, "member": link.user})
    user = form.save(commit=False)
    with transaction.atomic():
        if not links.delete()[0]:
            return _spent(request)
        user.save(update_fields=["password"])
        after_reset(user)
    return _welcome(request, user)
