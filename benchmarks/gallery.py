"""The gallery and its search, through the site, with 100 experiments and with 10,000."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import django
import httpx

from benchmarks.common import median_ms, print_table
from benchmarks.site import Site, optoscribe

_COUNTS, _REPEATS = (100, 10_000), 15
_QUERIES = (
    "",
    "q=grating+pilot",
    "q=nowhere",
    "sort=mse",
    "owner=member-3&tag=series+7&decoder=proportional&sort=error_removed",
    "q=dim&sort=mse&page=200&offset=4776",
)


def _load_ms(client: httpx.Client, url: str) -> float:
    return median_ms(lambda each: client.get(each).raise_for_status(), [url] * _REPEATS)


def measure(site: Site) -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from backend.experiments.models import Experiment
    from benchmarks.crowd import multiply

    targets = list(site.samples().values())[:4]
    original = site.outcome(site.submit(targets, decoder="proportional"))["id"]
    (session := Client()).force_login(User.objects.get(username="script"))
    browser = httpx.Client(cookies={name: each.value for name, each in session.cookies.items()})
    times = {}
    for count in _COUNTS:
        multiply(Experiment.objects.get(pk=original), count - Experiment.objects.count())
        for query in _QUERIES:
            times[query, "page", count] = _load_ms(browser, f"{site.url}/gallery/?{query}")
            times[query, "API", count] = _load_ms(site.api, f"experiments/?limit=24&{query}")

    def cell(query: str, way: str) -> str:
        few, many = (times[query, way, count] for count in _COUNTS)
        return f"{many:.0f} ms ({many / few:.1f}x)"

    rows = [[f"`?{query}`", cell(query, "page"), cell(query, "API")] for query in _QUERIES]
    print_table(["Query", "Page", "API"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copy", type=Path, help="a home with `tiny` prepared, to start from")
    earlier = parser.parse_args().copy
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary, "home")
        if earlier:
            shutil.copytree(earlier, home)
        optoscribe(home, "prepare", "--setup", "tiny")
        os.environ |= {"OPTOSCRIBE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "backend.settings"}
        django.setup()
        with Site(home, "tiny") as site:
            measure(site)


if __name__ == "__main__":
    main()
