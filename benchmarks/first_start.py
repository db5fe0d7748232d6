"""A new user's first minutes, in a real browser, with an empty home and an empty compiler cache.

Give --home a folder that does not exist yet. `benchmarks.decoders` can use it afterwards.
"""

import argparse
import os
import statistics
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.common import print_table
from benchmarks.site import Site, join, launch_browser, wait_for


def first_trial_seconds(page: Page) -> float:
    """From pressing Verify to the first evoked map."""
    page.wait_for_selector("#pattern figcaption:has-text('mean')", timeout=300_000)
    started = time.perf_counter()
    page.evaluate("document.getElementById('verify').click()")
    page.wait_for_function(
        "() => document.querySelector('#evoked figcaption').textContent.includes('trial')"
    )
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--setup", default="implant")
    options = parser.parse_args()
    (home := options.home).mkdir()
    os.environ["XDG_CACHE_HOME"] = str(home / "cache")
    rows = []

    def note(event: str) -> None:
        rows.append([event, f"{time.perf_counter() - started:.1f} s"])

    with sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(viewport={"width": 1440, "height": 900})
        started = time.perf_counter()
        with Site(home, options.setup) as site:
            note("The site answers")
            join(page, site.first_link(), "ada")
            first_trial_seconds(page)
            note("A verified result is on screen")
            for kind in ("optimised", "instant"):
                page.wait_for_selector(f"[name=decoder][value={kind}]:enabled", timeout=1_800_000)
                note(f"`{kind}` is ready")
        started = time.perf_counter()
        with Site(home, options.setup) as site:
            wait_for(lambda: site.get(f"setups/{site.setup}/")["prepared"])
            note("A second start is ready")
            page.goto(site.url)
            waits = []
            for name in site.samples():
                page.get_by_role("button", name=name).click()
                waits.append(first_trial_seconds(page))
                page.wait_for_selector("#spikes")
    rows.append(
        [
            "Verify to first trial on screen: median, worst",
            f"{statistics.median(waits):.2f} s, {max(waits):.2f} s",
        ]
    )
    print_table(["From `serve`", "Time"], rows)


if __name__ == "__main__":
    main()
