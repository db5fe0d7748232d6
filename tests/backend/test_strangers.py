"""What another member, and someone who is none, can reach of a member's work."""

import json
import re

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from benchmarks.site import PASSWORD, npy
from tests.backend.test_learning import created
from tests.backend.test_vision import perceive
from tests.support.routes import every_route

SECRET = "Unpublished"


@pytest.fixture(scope="module")
def member(site):
    """Another one, with a session."""
    link = site.invitation()
    with httpx.Client(base_url=site.url, headers={"Origin": site.url}, timeout=120) as client:
        client.get(link)
        client.headers["X-CSRFToken"] = client.cookies["optoscribe_csrf"]
        client.post(link, data={"username": "eve", "password1": PASSWORD, "password2": PASSWORD})
        client.headers["X-CSRFToken"] = client.cookies["optoscribe_csrf"]
        yield client


def refused(site, experiment, **more):
    with pytest.raises(InvalidStatus, match="403"):
        connect(site.socket_url(experiment), **more)
    return True


def cookie(client):
    return {"Cookie": f"optoscribe_session={client.cookies['optoscribe_session']}"}


def test_another_member_finds_private_work_on_no_route(site, pathway, member):
    percept = created(perceive(site.api, private=True, title=SECRET))
    experiment = site.get(f"experiments/{percept['experiment']}/")
    (target,) = experiment["targets"]
    asked = {"targets": [target["id"]], "decoders": ["instant"], "trials": 1, "title": SECRET}
    batch = created(site.api.post("batches/", json=asked))
    ids = {"percept": percept["id"], "experiment": experiment["id"], "batch": batch["id"]}
    ids |= {"target": target["id"], "pattern": target["pattern"]}
    walked = 0
    for kind, pk in ids.items():
        for name, route in every_route(pk=pk).items():
            if name.split("-")[0] == kind and re.search(rf"/{pk}/", route):
                statuses = {
                    member.request(m, route).status_code for m in ("GET", "POST", "PATCH", "DELETE")
                }
                assert statuses <= {404, 405}, route
                walked += 1
    assert walked > 30
    for route in every_route().values():
        assert SECRET not in member.get(route, params={"ids": experiment["id"]}).text, route
    for route, fields in (
        ("experiments", {"targets": [target["id"]]}),
        ("patterns", {"target": target["id"]}),
    ):
        assert member.post(f"/api/v1/{route}/", json=fields).status_code in (400, 404)
    assert refused(site, experiment["id"], additional_headers=cookie(member), origin=site.url)
    for file in ("secret_key", "optoscribe.sqlite3", "setups/1/reference.npz"):
        for path in (f"/{file}", f"/static/%2e%2e/%2e%2e/{file}", f"/static/{site.home / file}"):
            assert member.get(path).status_code == 404


def test_another_member_sees_shared_work_and_changes_none(site, pathway, member):
    percept = created(perceive(site.api))
    target = created(site.upload("a.npy", npy(np.full((24, 24), 9.0))))
    ids = {"percept": percept["id"], "experiment": percept["experiment"], "target": target["id"]}
    ids |= {"pathway": pathway["id"], "encoder": pathway["encoder"], "recording": 1}
    ids |= {"dataset": 1, "decoder": 1}
    for kind, pk in ids.items():
        routes = every_route(pk=pk)
        before = member.get(detail := routes[f"{kind}-detail"]).raise_for_status().json()
        changes = [("PATCH", detail), ("DELETE", detail)]
        changes += [
            ("POST", routes[n]) for n in (f"{kind}-cancel", f"{kind}-resume") if n in routes
        ]
        for method, route in changes:
            assert member.request(method, route, json={}).status_code in (403, 405), route
        assert member.get(detail).json() == before


def test_a_socket_needs_a_login_from_our_own_pages(site, member):
    experiment = site.submit([site.samples()["Spots"]], trials=1, controls=False)
    assert refused(site, experiment, origin=site.url)
    assert refused(site, experiment, additional_headers={"Authorization": "Token wrong"})
    for origin in ("https://elsewhere.example", "null", None):
        assert refused(site, experiment, additional_headers=cookie(member), origin=origin)
    with connect(
        site.socket_url(experiment), additional_headers=cookie(member), origin=site.url
    ) as own:
        assert json.loads(own.recv())["id"] == experiment


def test_a_revoked_token_opens_no_socket_and_keeps_none(site, member):
    token = created(member.post("/api/v1/tokens/", json={"name": "Lost"}))
    headers = {"Authorization": f"Token {token['token']}"}
    experiment = site.submit([*site.samples().values()], trials=100, decoder="instant")
    with connect(site.socket_url(experiment), additional_headers=headers, max_queue=None) as socket:
        (listed,) = member.get("/api/v1/tokens/").json()["results"]
        assert member.delete(f"/api/v1/tokens/{listed['id']}/").status_code == 204
        with pytest.raises(ConnectionClosedError, match="4401"):
            list(socket)
    site.api.post(f"experiments/{experiment}/cancel/")
    assert refused(site, experiment, additional_headers=headers)
