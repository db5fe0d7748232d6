"""The rule of who sees what, against a model of it that shares no code with the site."""

import json
import random
import shutil
from dataclasses import dataclass, field

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from benchmarks.site import Site, npy
from tests.backend.test_gallery import QUICK, new_target
from tests.backend.test_learning import created

NAMES = ("ann", "ben", "cy")
OF_EXPERIMENT = ("", "trials/", "maps/", "lineage/", "thumbnail/", "arrays/all/", "comparison/")
OF_EXPERIMENT += ("scores/", "log/", "spikes/", "nwb/", "bundle/", "figure/svg/", "mozaik-images/")
LISTS = ("experiments/", "experiments/table/", "targets/", "queue/", "bin/", "batches/")


def socket_of(site, api, experiment):
    headers = {"Authorization": api.headers["Authorization"]}
    return connect(site.socket_url(experiment), additional_headers=headers)


def upload(api, name, **fields):
    files = {"file": (f"{name}.npy", npy(np.full((24, 24), 9.0)))}
    return created(api.post("targets/", data={"setup": "tiny", **fields}, files=files))["id"]


@dataclass(eq=False)
class Thing:
    id: int
    owner: str
    #: It is in the thing's name, and nowhere else.
    word: str
    private: bool
    binned: bool = False
    targets: list = field(default_factory=list)


class Lab:
    def __init__(self, site, rng):
        self.site, self.rng, self.targets, self.experiments = site, rng, [], []
        self.apis = {name: site.client_for(name) for name in NAMES}
        self.administrator = site.client_for("boss", administrator=True)
        self.pages = httpx.Client(base_url=site.url, cookies=site.login_of(NAMES[0]), timeout=120)

    def may_know(self, name, target):
        shared = (e for e in self.experiments if e.owner == target.owner and target in e.targets)
        is_shared = any(not (e.private or e.binned) for e in shared)
        return not target.private or target.owner == name or is_shared

    def may_open(self, name, experiment):
        is_open = not experiment.private or experiment.owner == name
        return is_open and all(self.may_know(name, target) for target in experiment.targets)

    def sees(self, name, thing):
        if thing.targets:
            return not thing.binned and self.may_open(name, thing)
        is_shown = any(thing in e.targets and self.sees(name, e) for e in self.experiments)
        return is_shown or (not thing.binned and (not thing.private or thing.owner == name))

    def follow(self, experiment):
        for target in experiment.targets if experiment.private else ():
            uses = [e for e in self.experiments if target in e.targets and not e.binned]
            if target.owner == experiment.owner:
                target.private |= all(e.private and e.owner == target.owner for e in uses)

    def keep(self, name, answer, word, targets, private):
        state = created(answer)
        assert state["private"] == private
        self.experiments.append(Thing(state["id"], name, word, private, targets=targets))
        self.follow(self.experiments[-1])
        self.administrator.patch(f"experiments/{state['id']}/", json={"title": word})
        self.site.api = self.administrator
        self.site.finished(f"experiments/{state['id']}/")

    def act(self, name, word):
        api, rng = self.apis[name], self.rng
        targets, experiments = (
            [each for each in things if self.sees(name, each)]
            for things in (self.targets, self.experiments)
        )
        own = [each for each in (*targets, *experiments) if each.owner == name]
        action = rng.choice(["upload", *["create", "again", "hide", "hide"] * 2, "bin", "leave"])
        if action == "upload" or not targets:
            private = rng.random() < 0.3
            self.targets.append(Thing(upload(api, word, private=private), name, word, private))
        elif action == "create" or (action == "again" and not experiments):
            used, asked = rng.sample(targets, min(len(targets), 2)), rng.choice([None, True, False])
            fields = {"targets": [t.id for t in used], "title": word, "private": asked, **QUICK}
            private = any(t.private for t in used) if asked is None else asked
            self.keep(name, api.post("experiments/", json=fields), word, used, private)
        elif action == "again":
            earlier = rng.choice(experiments)
            answer = api.post(f"experiments/{earlier.id}/{rng.choice(['rerun', 'confirm'])}/")
            private = earlier.private or any(t.private for t in earlier.targets)
            self.keep(name, answer, word, earlier.targets, private)
        elif action == "leave" and name != NAMES[0]:
            self.leave_and_return(name)
        elif own:
            thing = rng.choice(own)
            path = f"{'experiments' if thing.targets else 'targets'}/{thing.id}/"
            if action == "bin":
                thing.binned = api.delete(path).raise_for_status().is_success
            else:
                thing.private = not thing.private
                api.patch(path, json={"private": thing.private}).raise_for_status()
            self.follow(thing)

    def leave_and_return(self, name):
        path = f"members/{self.apis[name].get('members/me/').json()['id']}/"
        self.administrator.patch(path, json={"active": False}).raise_for_status()
        for experiment in self.experiments[-1:]:
            with pytest.raises(InvalidStatus):
                socket_of(self.site, self.apis[name], experiment.id)
        self.administrator.patch(path, json={"active": True})
        assert {self.apis[name].get(route).status_code for route in LISTS} == {401}
        self.apis[name] = self.site.client_for(name)

    def check(self, name):
        api = self.apis[name]
        text = "".join(api.get(route).text for route in LISTS)
        text += self.pages.get("/gallery/").text if name == NAMES[0] else ""
        for target in self.targets:
            assert self.may_know(name, target) or target.word not in text
            status = api.get(f"targets/{target.id}/{self.rng.choice(['', 'array/', 'thumbnail/'])}")
            assert status.status_code == (200 if self.sees(name, target) else 404)
        for experiment in self.experiments:
            path, sees = f"experiments/{experiment.id}/", self.sees(name, experiment)
            assert self.may_open(name, experiment) or experiment.word not in text
            part = "" if sees else self.rng.choice(OF_EXPERIMENT)
            assert api.get(path + part).status_code == (200 if sees else 404)
        for experiment in self.rng.sample(self.experiments, min(len(self.experiments), 2)):
            try:
                with socket_of(self.site, api, experiment.id) as socket:
                    is_told = json.loads(socket.recv())["id"] == experiment.id
            except InvalidStatus:
                is_told = False
            assert is_told == self.sees(name, experiment)


@pytest.mark.slow
def test_no_sequence_of_actions_shows_a_member_what_the_rule_forbids(home, monkeypatch):
    # Confirmations are accepted, and then fail.
    monkeypatch.setenv("OPTOSCRIBE_MOZAIK_PYTHON", shutil.which("false"))
    with Site(home, "tiny") as site:
        lab = Lab(site, rng := random.Random(13))
        for step in range(45):
            lab.act(rng.choice(NAMES), f"word{step}x")
            for name in NAMES:
                lab.check(name)
    hidden = [e for e in lab.experiments if not e.private and not lab.may_open("nobody", e)]
    assert hidden, "The seed never hid an experiment through its target."
    assert "Traceback" not in site.log


@pytest.fixture(scope="module")
def ben(site):
    return site.client_for("ben")


def test_a_private_experiment_takes_its_upload_its_pattern_and_its_limits_with_it(site, ben):
    own, sample = new_target(site), site.samples()["Spots"]
    limits = {"max_mean_drive": 0.123}
    state = site.outcome(site.submit([own, sample], private=True, limits=limits, **QUICK))
    assert site.get(f"targets/{own}/")["private"]
    paths = [f"targets/{own}/", *(f"patterns/{each['pattern']}/" for each in state["targets"])]
    assert [ben.get(path).status_code for path in paths] == [404] * 3
    assert [site.api.get(path).status_code for path in paths] == [200] * 3


def test_an_owner_sees_who_reaches_a_target_withdraws_it_and_removes_it(site, ben):
    target = new_target(site)
    own = site.outcome(site.submit([target], **QUICK))["id"]
    with site.frozen_worker():
        theirs = created(ben.post("experiments/", json={"targets": [target], **QUICK}))["id"]
        site.api.patch(f"targets/{target}/", json={"private": True})
        reach = site.get(f"targets/{target}/reach/")
        assert reach == {"lab_sees": True, "through": [{"id": own, "title": "F"}], "others": 1}
        assert ben.post(f"targets/{target}/withdraw/").status_code == 403
        with socket_of(site, ben, theirs) as socket:
            socket.recv()
            assert not site.api.post(f"targets/{target}/withdraw/").json()["lab_sees"]
            with pytest.raises(ConnectionClosedError, match="4404"):
                socket.recv(30)
    site.outcome(theirs)
    assert ben.get(f"experiments/{theirs}/").status_code == 404

    for path in (f"experiments/{own}/", f"bin/experiment/{own}/", f"targets/{target}/"):
        assert site.api.delete(path).status_code == 204
    refusal = site.api.delete(f"bin/target/{target}/").json()
    assert f"experiment {theirs} (F) of ben" in refusal["detail"]
    choices = refusal["options"][0]["choices"]
    assert site.api.delete(f"bin/target/{target}/", params=choices).status_code == 204
    assert site.api.get(f"experiments/{theirs}/").status_code == 404


def test_deactivation_closes_an_idle_socket(site):
    leaver, boss = site.client_for("leaver"), site.client_for("boss", administrator=True)
    path = f"members/{leaver.get('members/me/').json()['id']}/"
    with site.frozen_worker():
        experiment = created(leaver.post("experiments/", json={"targets": [1], **QUICK}))["id"]
        with socket_of(site, leaver, experiment) as socket:
            socket.recv()
            boss.patch(path, json={"active": False})
            with pytest.raises(ConnectionClosedError, match="4401"):
                socket.recv(30)
    assert site.outcome(experiment)["owner"] == "leaver"
