from datetime import timedelta

import httpx
import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.urls import reverse
from django.utils import timezone

from backend.accounts.membership import invite, invite_first_administrator
from backend.accounts.models import ApiToken, Invitation
from backend.web.throttles import Requests
from benchmarks.site import PASSWORD, optoscribe
from tests.support.routes import every_route


@pytest.fixture(autouse=True)
def uncounted():
    cache.clear()


def register(client, link, name):
    return client.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


@pytest.mark.parametrize("token", [None, "wrong", "revoked"])
def test_every_route_turns_a_stranger_away(client, admin_user, token):
    if token == "revoked":
        token = ApiToken.issue(user=admin_user, name="Lost")
        ApiToken.objects.all().delete()
    routes, headers = every_route(), {"Authorization": f"Token {token}"} if token else {}
    assert len(routes) > 80
    for route in routes.values():
        for send in (client.get, client.post, client.patch, client.delete):
            answer = send(route, headers=headers)
            assert answer.status_code == 401 or answer.url.startswith(reverse("login")), route


def test_logins_are_throttled_by_name_and_by_address(client, admin_user):
    def status(name="admin", password="password", address="127.0.0.1"):
        client.cookies.clear()
        fields = {"username": name, "password": password}
        return client.post(reverse("login"), fields, REMOTE_ADDR=address).status_code

    assert [status(password="wrong") for _ in range(10)] == [200] * 9 + [429]
    assert (status(), status(address="127.0.0.2")) == (429, 302)
    assert [status(f"guess-{n}", address="127.0.0.3") for n in range(61)] == [200] * 60 + [429]


def test_a_member_past_the_rate_is_refused_alone(client, admin_client, monkeypatch):
    monkeypatch.setattr(Requests, "rate", "2/min")
    answers = [admin_client.get(path) for path in 2 * ["/api/v1/bin/", "/bin/"]]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 429]
    assert all(int(answer["Retry-After"]) > 50 for answer in answers[2:])
    client.force_login(User.objects.create(username="bo"))
    assert client.get("/bin/").status_code == 200


def test_behind_a_tls_proxy(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTOSCRIBE_PUBLIC_URL", "https://lab.example.org")
    checked = optoscribe(tmp_path, "check", "--deploy", "--fail-level", "DEBUG")
    assert "no issues (0 silenced)" in checked.stdout
    monkeypatch.setenv("OPTOSCRIBE_PUBLIC_URL", "lab.example.org")
    assert "is like https://" in optoscribe(tmp_path, "check", status=1).stderr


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
    register(client, admin_client.post("/api/v1/invitations/").json()["link"], "bo")
    assert not User.objects.get(username="bo").is_superuser
    assert client.post("/api/v1/invitations/").status_code == 403
    assert not Invitation.objects.exists()


def test_an_invitation_expires(client, db):
    link = invite()
    Invitation.objects.update(created=timezone.now() - timedelta(days=8))
    assert register(client, link, "bo").status_code == 404


def test_a_token_works_until_its_owner_revokes_it(client, admin_client, admin_user):
    secret = admin_client.post("/api/v1/tokens/", {"name": "laptop"}).json()["token"]
    token = ApiToken.objects.get()
    assert secret not in token.digest

    def status():
        return client.get(
            "/api/v1/targets/", headers={"Authorization": f"Token {secret}"}
        ).status_code

    client.force_login(User.objects.create(username="bo"))
    client.delete(f"/api/v1/tokens/{token.pk}/")
    assert status() == 200
    admin_client.delete(f"/api/v1/tokens/{token.pk}/")
    assert status() == 401


def test_a_password_can_be_changed(admin_client, admin_user):
    fields = {"old_password": "password", "new_password": PASSWORD}
    admin_client.post("/api/v1/members/me/password/", fields)
    admin_user.refresh_from_db()
    assert admin_user.check_password(PASSWORD)
    assert admin_client.get(reverse("account")).status_code == 200


def test_the_site_is_closed_by_default(site):
    assert site.url.startswith("http://127.0.0.1:")
    assert httpx.get(f"{site.url}/healthz", timeout=60).status_code == 200
    assert "DEBUG" not in httpx.get(f"{site.url}/nothing", timeout=60).text
    for path in (site.home / "secret_key", *site.home.glob("*.sqlite3")):
        assert path.stat().st_mode & 0o077 == 0
