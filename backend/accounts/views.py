"""Joining by invitation, and the account page."""

from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from backend.accounts.authentication import member, require_administrator
from backend.accounts.models import ApiToken, Invitation, digest_of


def invite(*, for_administrator: bool = False) -> str:
    """The path of a new one-time link."""
    return reverse("join", args=[Invitation.issue(for_administrator=for_administrator)])


def invite_first_administrator() -> str | None:
    """A link if nobody administers the site yet. It replaces those of earlier starts."""
    if User.objects.filter(is_superuser=True, is_active=True).exists():
        return None
    Invitation.objects.filter(for_administrator=True).delete()
    return invite(for_administrator=True)


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitations = Invitation.open().filter(digest=digest_of(secret))
    invitation = invitations.first()
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if invitation and form.is_valid():
        user = form.save(commit=False)
        user.is_superuser = invitation.for_administrator
        with transaction.atomic():
            if claimed := invitations.delete()[0]:
                user.save()
        if claimed:
            login(request, user, "django.contrib.auth.backends.ModelBackend")
            return redirect("workbench")
        invitation = None
    context = {"form": form, "invitation": invitation}
    return render(request, "accounts/join.html", context, status=200 if invitation else 404)


def _account_page(request: HttpRequest, **extra: object) -> HttpResponse:
    user = member(request)
    context = {
        "password_form": PasswordChangeForm(user),
        "tokens": user.tokens.order_by("-created"),
        "members": User.objects.order_by("username"),
        "invitations": Invitation.open().order_by("-created"),
    }
    return render(request, "accounts/account.html", {**context, **extra})


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    """Each form names its action. Secrets are shown in the answer, and never stored."""
    user = member(request)
    match request.POST.get("action"):
        case "token":
            name = request.POST.get("name", "").strip()[:80] or "Unnamed"
            return _account_page(request, new_token=ApiToken.issue(user=user, name=name))
        case "invite":
            require_administrator(request)
            return _account_page(request, new_invitation=request.build_absolute_uri(invite()))
        case "password":
            form = PasswordChangeForm(user, request.POST)
            if not form.is_valid():
                return _account_page(request, password_form=form)
            update_session_auth_hash(request, form.save())
            return _account_page(request, password_changed=True)
    return _account_page(request)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    member(request).tokens.filter(pk=pk).delete()
    return redirect("account")


@require_POST
def revoke_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request)
    Invitation.objects.filter(pk=pk).delete()
    return redirect("account")
