"""Running the real site and commands, for the benchmarks and the tests."""

import hashlib
import io
import json
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import httpx
import numpy as np
import psutil
from playwright.sync_api import Browser, Page, Playwright
from websockets.sync.client import connect

from benchmarks.homes import environment, transaction
from decoder.kinds import open_decoder
from simulation.setups import Setup

_MANAGE = (sys.executable, str(Path(__file__).parents[1] / "manage.py"))
#: Twenty requests a second take as much of the machine as the work that they wait for.
_LAG, _LONGEST_PAUSE_S = 0.15, 1.0
PASSWORD = "a lamp in the cortex"  # noqa: S105


def optoscribe(home: Path, *arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [*_MANAGE, *map(str, arguments)],
        env=environment(home),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done


def start(home: Path, *arguments: object) -> subprocess.Popen[bytes]:
    """A command, without waiting for it. It heeds Ctrl-C, even if we were started to ignore it."""
    command = [*_MANAGE, *map(str, arguments)]
    return subprocess.Popen(
        command,
        env=environment(home),
        stdout=subprocess.DEVNULL,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    )


def wait_for[T](
    find: Callable[[], T | None], seconds: float = 180, every_s: float = 0.05, lag: float = 0.03
) -> T:
    """`lag` is the share of the wait by which it may notice late, and so look less often."""
    started = time.monotonic()
    while not (found := find()):
        if (waited_s := time.monotonic() - started) > seconds:
            raise TimeoutError(f"Nothing after {seconds} s")
        time.sleep(max(every_s, min(lag * waited_s, _LONGEST_PAUSE_S)))
    return found


def npy(array: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


class Site:
    """`optoscribe serve` on a free loopback port, with a client that holds a token."""

    def __init__(
        self, home: Path, setup: str, *options: object, program: Sequence[Any] = _MANAGE
    ) -> None:
        self._program = program
        self.home, self.setup, self._options = home, setup, [*map(str, options)]

    def __enter__(self) -> Self:
        self._log = self.home.with_name(f"{self.home.name}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self._program, "serve", "--port", "0", "--setup", self.setup, *self._options],
                env=environment(self.home) | {"OPTOSCRIBE_HOME": self.home.name},
                cwd=self.home.parent,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        wait_for(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.findall(r"http://[\d.:]+", self.log)[0]
        httpx.get(f"{self.url}/healthz", timeout=60).raise_for_status()
        if "api" in vars(self):  # it has been started again, on another port
            self.api.base_url = httpx.URL(f"{self.url}/api/v1/")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    @property
    def log(self) -> str:
        return self._log.read_text()

    def client_for(self, user: str, *, administrator: bool = False) -> httpx.Client:
        """With a new token, stored without the seconds that a command takes to start."""
        secret = secrets.token_hex(20)
        with transaction(self.home) as database:
            database.execute(
                "INSERT INTO auth_user (username, password, first_name, last_name, email, "  # noqa: S608
                f"is_staff, is_active, is_superuser, date_joined) VALUES ('{user}', '!', '', '', "
                f"'', false, true, {administrator}, '2027-01-01') ON CONFLICT DO NOTHING"
            )
            database.execute(
                "INSERT INTO accounts_apitoken (digest, name, created, user_id) SELECT "  # noqa: S608
                f"'{hashlib.sha256(secret.encode()).hexdigest()}', 'Script', '2027-01-01', id "
                f"FROM auth_user WHERE username = '{user}'"
            )
        return self.client({"Authorization": f"Token {secret}"})

    def client(self, headers: Mapping[str, str]) -> httpx.Client:
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120)

    def login_of(self, user: str) -> dict[str, str]:
        """The cookie of a session, as the site would set it."""
        code = (
            "from django.test import Client; from django.contrib.auth.models import User;"
            f"c = Client(); c.force_login(User.objects.get(username='{user}'),"
            "'django.contrib.auth.backends.ModelBackend'); print(c.session.session_key)"
        )
        done = optoscribe(self.home, "shell", "-v0", "-c", code)
        return {"optoscribe_session": done.stdout.strip()}

    @cached_property
    def api(self) -> httpx.Client:
        return self.client_for("script")

    def get(self, path: str) -> Any:
        return self.api.get(path).raise_for_status().json()

    def download(self, url: str) -> Any:
        return np.load(io.BytesIO(self.api.get(url).raise_for_status().content))

    def upload(self, name: str, content: bytes, **fields: object) -> httpx.Response:
        data = {key: str(value) for key, value in {"setup": self.setup, **fields}.items()}
        return self.api.post("targets/", files={"file": (name, content)}, data=data)

    @property
    def folder(self) -> Path:
        with transaction(self.home) as database:
            ids = dict(database.execute("SELECT name, id FROM setups_setup").fetchall())
        return self.home / "setups" / str(ids[self.setup])

    def open_setup(self) -> Setup:
        return Setup.open(self.folder / "model")

    def open_decoder(self, name: str) -> Any:
        return open_decoder(self.folder / "decoders" / f"{name}.safetensors", self.open_setup())

    def samples(self) -> dict[str, int]:
        return {
            t["name"]: t["id"]
            for t in self.get(f"targets/?setup={self.setup}&sample=true")["results"]
        }

    def submit(self, targets: list[int], **fields: object) -> int:
        """With a fixed seed, unless the fields have one."""
        answer = self.api.post("experiments/", json={"targets": targets, "seed": 0, **fields})
        assert answer.status_code == 201, answer.text
        return int(answer.json()["id"])

    def socket_url(self, experiment: int) -> str:
        return f"ws{self.url.removeprefix('http')}/ws/experiments/{experiment}/"

    def messages(self, experiment: int, query: str = "") -> Iterator[Any]:
        headers = {"Authorization": self.api.headers["Authorization"]}
        with connect(
            self.socket_url(experiment) + query, additional_headers=headers, max_queue=None
        ) as socket:
            yield from map(json.loads, socket)

    def finished(self, path: str, seconds: float = 300) -> Any:
        def state_at_end() -> Any:
            state = self.get(path)
            return state["status"] not in ("queued", "running") and state

        return wait_for(state_at_end, seconds, lag=_LAG)

    def made(self, route: str, name: str, **fields: object) -> dict[str, Any]:
        """Named work of the setup, once it is done. It is queued or resumed if need be."""
        rows = self.get(f"{route}/?setup={self.setup}")["results"]
        if row := next((row for row in rows if row["name"] == name), None):
            self.api.post(f"{route}/{row['id']}/resume/")
        else:
            answer = self.api.post(f"{route}/", json={"setup": self.setup, "name": name, **fields})
            assert answer.is_success, answer.text
            row = answer.json()
        state = self.finished(f"{route}/{row['id']}/", 36_000)
        assert state["status"] == "done", state["error"]
        return dict(state)

    def outcome(self, experiment: int, seconds: float = 300) -> Any:
        return self.finished(f"experiments/{experiment}/", seconds)

    def worker(self, lane: str = "verification") -> psutil.Process:
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if lane in child.cmdline())

    @contextmanager
    def frozen_worker(self, *lanes: str) -> Iterator[None]:
        """Hold workers still, at a moment when they have no write lock to keep others waiting."""
        workers = [self.worker(lane) for lane in lanes or ["verification"]]
        with transaction(self.home):
            for worker in workers:
                worker.suspend()
            wait_for(lambda: all(worker.status() == psutil.STATUS_STOPPED for worker in workers))
        try:
            yield
        finally:
            for worker in workers:
                worker.resume()

    def invitation(self) -> str:
        code = "from backend.accounts.membership import invite; print(invite())"
        return self.url + optoscribe(self.home, "shell", "-v0", "-c", code).stdout.strip()

    def first_link(self) -> str:
        return str(re.findall(r"http://\S+/join/\S+", self.log)[0])


def chromium_path() -> str | None:
    return next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


def launch_browser(playwright: Playwright) -> Browser:
    """Chromium from PATH, or else Playwright's own, which is downloaded if need be."""
    path = chromium_path()
    if path is None and not Path(playwright.chromium.executable_path).exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return playwright.chromium.launch(executable_path=path)


def join(page: Page, link: str, name: str) -> None:
    page.goto(link)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.wait_for_selector("#controls")
