"""50 members, 200 sockets and a real browser, while a dataset and their batches are simulated.

It works on a copy of a home in which `small` is prepared. The members run on the same cores.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from playwright.async_api import async_playwright
from websockets.asyncio.client import connect

from benchmarks.common import print_table
from benchmarks.homes import transaction
from benchmarks.site import Site, chromium_path, optoscribe, wait_for

_MEMBERS, _SECONDS, _THINKING_S = 50, 60, (2.0, 6.0)
_PAGES = ("/", "/gallery/", "/datasets/", "/decoders/", "/api/v1/queue/", "/experiments/{}/")
_LOG_IN = f"""
from django.contrib.auth.models import User
from django.test import Client
from backend.accounts.models import ApiToken
for n in range({_MEMBERS}):
    (client := Client()).force_login(user := User.objects.create(username=f"member-{{n}}"))
    print(client.session.session_key, ApiToken.issue(user=user, name="load"))
"""
#: Notes when each trial's number is first in the evoked map's caption, and that frame is painted.
_ON_SCREEN = """
window.shown = {};
new MutationObserver(() => {
  const caption = document.querySelector("#evoked figcaption")?.textContent;
  const [, count] = caption?.match(/(?:trial|mean of) (\\d+)/) ?? [];
  if (count) requestAnimationFrame(() => setTimeout(() => (shown[count] ??= Date.now() / 1000)));
}).observe(document, { subtree: true, childList: true });
"""


class _Run:
    def __init__(self, site: Site, watched: int) -> None:
        self.site, self.watched, self.errors = site, watched, 0
        self.pages_ms: list[float] = []
        #: By experiment, target and trial: when each socket got it.
        self.arrivals: dict[tuple[int, ...], list[float]] = defaultdict(list)
        self.open_sockets = 0

    async def listen(self, session: str, experiment: int) -> None:
        more: Any = {"additional_headers": {"Cookie": f"optoscribe_session={session}"}}
        async with connect(
            self.site.socket_url(experiment), origin=self.site.url, open_timeout=120, **more
        ) as socket:
            self.open_sockets += 1
            async for message in socket:
                if found := re.match(
                    r'{"type":"trial".*?"target_index":(\d+).*?"trial":(\d+)', message[:200]
                ):
                    self.arrivals[experiment, *map(int, found.groups())].append(time.time())
            self.open_sockets -= 1

    async def browse(self, session: str, experiment: int, client: httpx.AsyncClient) -> None:
        rng, headers = random.Random(session), {"Cookie": f"optoscribe_session={session}"}  # noqa: S311
        await asyncio.sleep(rng.uniform(0, _THINKING_S[0]))
        while True:
            await asyncio.sleep(rng.uniform(*_THINKING_S))
            started = time.perf_counter()
            answer = await client.get(rng.choice(_PAGES).format(experiment), headers=headers)
            self.pages_ms.append(1000 * (time.perf_counter() - started))
            self.errors += answer.status_code != 200

    async def go(self, members: list[tuple[str, int]]) -> tuple[float, dict[str, float]]:
        """Return when the load was complete, and when the browser showed each count of trials."""
        site = self.site
        async with (
            async_playwright() as playwright,
            httpx.AsyncClient(base_url=site.url, timeout=60) as client,
        ):
            browser = await playwright.chromium.launch(executable_path=chromium_path())
            page = await browser.new_page(viewport={"width": 1440, "height": 900})
            await page.context.add_cookies(
                [{"name": "optoscribe_session", "value": members[0][0], "url": site.url}]
            )
            await page.add_init_script(_ON_SCREEN)
            await page.goto(f"{site.url}/experiments/{self.watched}/")
            tasks = [
                asyncio.create_task(self.listen(session, experiment))
                for session, own in members
                for experiment in (own, own, self.watched, self.watched)
            ]
            while self.open_sockets < len(tasks):
                await asyncio.sleep(0.1)
            tasks += [asyncio.create_task(self.browse(*member, client)) for member in members]
            site.worker().resume()
            begun = time.time()
            done, _ = await asyncio.wait(
                tasks, timeout=_SECONDS, return_when=asyncio.FIRST_EXCEPTION
            )
            self.errors += len(done)
            print(*(repr(task.exception()) for task in done))
            for task in tasks:
                task.cancel()
            return begun, await page.evaluate("shown")


def _stored_at(site: Site) -> dict[tuple[int, ...], float]:
    query = """SELECT experiment_id, "index", number, file FROM experiments_result r
        JOIN experiments_entry e ON e.id = r.entry_id WHERE condition = 'decoded'"""
    with transaction(site.home) as database:
        rows = database.execute(query).fetchall()
    return {tuple(key): (site.home / file).stat().st_mtime for *key, file in rows}


def _first_trial_ms(site: Site, target: int) -> float:
    started = time.perf_counter()
    messages = site.messages(site.submit([target], decoder="instant", trials=1, controls=False))
    next(message for message in messages if message["type"] == "trial")
    return 1000 * (time.perf_counter() - started)


def measure(site: Site) -> None:
    targets, members = [*site.samples().values()], []
    wait_for(lambda: _first_trial_ms(site, targets[0]))
    dataset = site.api.post("datasets/", json={"name": "load", "patterns": 10_000}).json()["id"]
    wait_for(lambda: site.get(f"datasets/{dataset}/")["progress"])
    starts_ms = [_first_trial_ms(site, target) for target in targets]
    for session, token in map(
        str.split, optoscribe(site.home, "shell", "-v0", "-c", _LOG_IN).stdout.splitlines()
    ):
        batch = {"targets": targets[:2], "decoders": ["instant"], "trials": 100}
        answer = site.api.post("batches/", json=batch, headers={"Authorization": f"Token {token}"})
        members.append((session, answer.json()["experiments"][0]["id"]))
    with site.frozen_worker():
        run = _Run(site, site.submit(targets, decoder="instant", trials=100, controls=False))
        begun, shown = asyncio.run(run.go(members))
    stored = {key: at for key, at in _stored_at(site).items() if at > begun}
    trials = [key for key in sorted(stored) if key[:2] == (run.watched, 0)]
    # A browser that skips a frame shows that trial with the next.
    later = [[at for count, at in shown.items() if int(count) > key[2]] for key in trials]
    times_ms = {
        "Verify to first trial, beside the dataset alone": starts_ms,
        "A page": run.pages_ms,
        "A stored trial, to a socket": [
            1000 * (at - stored[k]) for k in stored for at in run.arrivals[k]
        ],
        "A stored trial, to the screen": [
            1000 * (min(ats) - stored[k]) for k, ats in zip(trials, later, strict=True) if ats
        ],
    }
    errors = run.errors + site.log.count("Traceback")
    print(f"{errors} errors, with {run.open_sockets} sockets open to the end\n")
    print_table(
        ["ms", "Count", "Median", "95th percentile", "Worst"],
        [
            [name, len(ms), *(f"{v:.0f}" for v in np.percentile(ms, (50, 95, 100)))]
            for name, ms in times_ms.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    source = parser.parse_args().home.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        optoscribe(source, "backup", backup := Path(temporary, "backup"))
        optoscribe(home := Path(temporary, "home"), "restore", backup)
        with Site(home, "small") as site:
            measure(site)


if __name__ == "__main__":
    main()
