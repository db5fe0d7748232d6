import re
from datetime import timedelta

import httpx
import pytest
from django.contrib.auth.models import User
from django.urls import get_resolver, reverse
from django.utils import timezone
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from backend.accounts.models import ApiToken, Invitation
from backend.accounts.views import invite, invite_first_administrator
from benchmarks.site import PASSWORD

PUBLIC = {"login", "logout", "join"}


def register(client, link, name):
    return client.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def every_route():
    for name, (possibilities, *_) in get_resolver().reverse_dict.items():
        if isinstance(name, str) and name not in PUBLIC:
            words = {"name": "all", "kind": "png" if "figure" in name else "target"}
            yield reverse(name, kwargs={key: words.get(key, 1) for key in possibilities[0][1]})


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Token wrong"}])
def test_every_route_turns_a_stranger_away(client, db, headers):
    routes = set(every_route())
    assert len(routes) > 20
    for route in routes:
        for send in (client.get, client.post, client.patch, client.delete):
            answer = send(route, headers=headers)
            assert answer.status_code == 401 or answer.url.startswith(reverse("login")), route


def test_the_first_link_makes_one_administrator(client, db):
    stale, link = invite_first_administrator(), invite_first_administrator()
    assert client.get(stale).status_code == 404
    assert (
        "too short" in client.post(link, {"username": "a", "password1": "b", "password2": "b"}).text
    )
    assert register(client, link, "ada").status_code == 302
    assert register(client, link, "eve").status_code == 404
    assert [(user.username, user.is_superuser) for user in User.objects.all()] == [("ada", True)]
    assert invite_first_administrator() is None


def test_only_an_administrator_invites(client, admin_client):
    page = admin_client.post(reverse("account"), {"action": "invite"}).text
    register(client, re.findall(r"/accounts/join/\w+/", page)[0], "bo")
    assert not User.objects.get(username="bo").is_superuser
    assert client.post(reverse("account"), {"action": "invite"}).status_code == 403
    assert not Invitation.objects.exists()


def test_an_invitation_expires(client, db):
    link = invite()
    Invitation.objects.update(created=timezone.now() - timedelta(days=8))
    assert register(client, link, "bo").status_code == 404


def test_a_token_works_until_its_owner_revokes_it(client, admin_client, admin_user):
    page = admin_client.post(reverse("account"), {"action": "token", "name": "laptop"}).text
    secret = re.findall(r'id="new-token" readonly value="(\w+)"', page)[0]
    token = ApiToken.objects.get()
    assert secret not in token.digest

    def status():
        return client.get(
            "/api/v1/targets/", headers={"Authorization": f"Token {secret}"}
        ).status_code

    client.force_login(User.objects.create(username="bo"))
    client.post(reverse("revoke-token", args=[token.pk]))
    assert status() == 200
    admin_client.post(reverse("revoke-token", args=[token.pk]))
    assert status() == 401


def test_a_password_can_be_changed(admin_client, admin_user):
    fields = {"old_password": "password", "new_password1": PASSWORD, "new_password2": PASSWORD}
    admin_client.post(reverse("account"), {"action": "password", **fields})
    admin_user.refresh_from_db()
    assert admin_user.check_password(PASSWORD)
    assert admin_client.get(reverse("account")).status_code == 200


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Token wrong"}])
def test_a_socket_needs_a_login(site, headers):
    experiment = site.submit([site.samples()["Spots"]], trials=1)
    with pytest.raises(InvalidStatus, match="403"):
        connect(site.socket_url(experiment), additional_headers=headers, origin=site.url)


def test_the_site_is_closed_by_default(site):
    assert site.url.startswith("http://127.0.0.1:")
    assert httpx.get(f"{site.url}/healthz").status_code == 200
    assert "DEBUG" not in httpx.get(f"{site.url}/nothing").text
    for name in ("secret_key", "optoscribe.sqlite3"):
        assert (site.home / name).stat().st_mode & 0o077 == 0
