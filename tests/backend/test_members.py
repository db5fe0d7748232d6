"""Members come and go."""

import io

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from backend.accounts.models import ApiToken, Invitation
from benchmarks.site import PASSWORD


@pytest.fixture
def bo(db):
    """A member with a login and a token."""
    cache.clear()
    user, session = User.objects.create_user("bo", password="the old one"), Client()
    session.force_login(user, "django.contrib.auth.backends.ModelBackend")
    script = Client(headers={"Authorization": f"Token {ApiToken.issue(user=user, name='T')}"})
    user.access = lambda: [c.get("/api/v1/members/me/").status_code for c in (session, script)]
    user.session = session
    return user


def change(client, user, **fields):
    return client.patch(f"/api/v1/members/{user.pk}/", fields, content_type="application/json")


def log_in(password):
    return Client().post("/accounts/login/", {"username": "bo", "password": password}).status_code


def lock_out():
    assert [log_in("wrong") for _ in range(10)][-1] == 429


def test_a_reset_link_works_once_lifts_the_lock_out_and_ends_what_the_old_password_gave(
    admin_client, bo
):
    lock_out()
    assert bo.session.post(f"/api/v1/members/{bo.pk}/reset/").status_code == 403
    stale, link = (
        admin_client.post(f"/api/v1/members/{bo.pk}/reset/").json()["link"] for _ in "12"
    )
    fields = dict.fromkeys(("new_password1", "new_password2"), PASSWORD)
    assert bo.access() == [200, 200]
    assert [Client().post(each, fields).status_code for each in (stale, link, link)] == [
        404,
        302,
        404,
    ]
    assert (bo.access(), log_in("the old one"), log_in(PASSWORD)) == ([401, 401], 200, 302)


def test_the_command_does_the_same(bo, monkeypatch):
    lock_out()
    monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
    call_command("changepassword", "bo", stdout=io.StringIO())
    assert (bo.access(), log_in(PASSWORD)) == ([401, 401], 302)


def test_deactivation_ends_access_for_good_and_reactivation_allows_a_login(admin_client, bo):
    assert change(bo.session, bo, administrator=True).status_code == 403
    assert not change(admin_client, bo, active=False).json()["active"]
    assert log_in("the old one") == 200
    assert admin_client.post(f"/api/v1/members/{bo.pk}/reset/").status_code == 409
    change(admin_client, bo, active=True)
    assert (bo.access(), log_in("the old one")) == ([401, 401], 302)


def test_the_last_administrator_stays_and_one_who_goes_takes_their_links(
    admin_client, admin_user, bo
):
    for removal in ({"active": False}, {"administrator": False}):
        assert "last administrator" in change(admin_client, admin_user, **removal).json()["detail"]
    admin_client.post("/api/v1/invitations/")
    assert change(admin_client, bo, administrator=True).json()["administrator"]
    assert change(bo.session, admin_user, administrator=False).status_code == 200
    assert not Invitation.objects.exists()
    assert change(bo.session, bo, active=False).status_code == 409
