"""Real Mozaik against `native` on a 1.5 mm sheet, confirmed from a browser.

Without --model it is our cortex. With it, it is that Mozaik model, shrunk and imported.
Set OPTOSCRIBE_MOZAIK_PYTHON, and give --home a new folder, or that of an earlier run to go on.
"""

import argparse
import re
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.common import print_table
from benchmarks.site import Site, join, launch_browser, npy, optoscribe
from decoder.estimates import estimate
from decoder.scores import Tally, score_trials
from simulation.engines.native import NativeEngine
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.trials import repeated

_PHOTOGRAPHS, _LETTERS, _NATIVE_TRIALS = 30, 10, 20
_ARRAY = ("--led-count", 40, "--map-bins", 40, "--emitter", "point")
_SHRUNK = {
    "sheets.l4_cortex_exc.params.sx": 1500.0,
    "sheets.l4_cortex_exc.params.density": 1000.0,
    "sheets.retina_lgn.params.density": 100,
    "sheets.retina_lgn.params.size": (2.5, 2.5),
}


def _confirm(site: Site, photographs: list[Path]) -> int:
    """One trial of each photograph's target, and of each of several copies of the letter."""
    letter = npy(25 * letter_f(site.open_setup().spec.grid))
    uploads = [site.upload(p.name, p.read_bytes(), kind="picture", seed=0) for p in photographs]
    uploads += [site.upload("F.npy", letter) for _ in range(_LETTERS)]
    experiment = site.submit([each.json()["id"] for each in uploads], trials=1, controls=False)
    site.outcome(experiment)
    with sync_playwright() as playwright:
        page = launch_browser(playwright).new_page()
        join(page, site.first_link(), "ada")
        page.goto(f"{site.url}/experiments/{experiment}/")
        page.get_by_role("button", name="Confirm in Mozaik").click()
        print(page.wait_for_selector("#estimate").inner_text(), flush=True)
        page.get_by_role("button", name="Start", exact=True).click()
        page.wait_for_selector("#log")
        return int(page.url.split("/")[-2])


def _error_removed(setup: Setup, targets_hz: np.ndarray, evoked_hz: np.ndarray) -> Any:
    tally = Tally(setup.spec.grid)
    for index, (target_hz, trials_hz) in enumerate(zip(targets_hz, evoked_hz, strict=True)):
        scores = score_trials(target_hz, trials_hz, setup.spec.grid, 0 * target_hz)
        tally.add(index, target_hz, trials_hz, scores)
    return tally.summary()["error_removed"]


def _letter(setup: Setup, evoked_hz: np.ndarray) -> str:
    """Correlation with the letter, and the best with any other flip or turn of it."""
    grid = setup.spec.grid
    turns = [np.rot90(f, k) for f in (letter_f(grid), letter_f(grid).T) for k in range(4)]
    mean_hz = grid.blur(evoked_hz.mean((0, 1)), 50).ravel()
    true, *others = (np.corrcoef(turn.ravel(), mean_hz)[0, 1] for turn in turns)
    return f"{true:.2f} ({max(others):.2f})"


def _percent(value: Any) -> str:
    return f"{100 * value['mean']:.1f} ± {100 * (value['ci95'][1] - value['mean']):.1f}"


def _rate_rows(site: Site, setup: Setup, confirmation: int, spikes: list[Any]) -> list[list[str]]:
    counts = np.array(
        [np.bincount(each.cell, minlength=setup.cortex.cell_count) for each in spikes]
    )
    trials = [
        site.get(f"experiments/{confirmation}/spikes/?target_index={index}")["populations"]
        for index in range(len(spikes) // _NATIVE_TRIALS)
    ]
    rows = []
    for place, (name, cells) in enumerate(setup.cortex.cells.items()):
        ours = (
            counts[:, cells].mean(1).reshape(-1, _NATIVE_TRIALS).mean(1)
            * 1000
            / setup.spec.trial_ms
        )
        theirs = np.array([np.mean(trial[place]["rate_hz"]) for trial in trials])
        difference = _percent(estimate((theirs - ours) / ours.mean()))
        rows.append([f"{name}, Hz", f"{ours.mean():.2f}", f"{theirs.mean():.2f}", f"{difference}%"])
    return rows


def compare(site: Site, photographs: list[Path]) -> None:
    earlier = [state["id"] for state in site.get("experiments/")["results"] if state["confirms"]]
    confirmation = earlier[0] if earlier else _confirm(site, photographs)
    for _ in site.messages(confirmation, "?target_index=0"):
        pass  # the socket closes when the experiment ends
    state, setup = site.outcome(confirmation), site.open_setup()
    assert state["status"] == "done", state["error"]
    folder = site.home / "experiments" / str(confirmation)
    stored = sorted(path.stat().st_mtime for path in folder.glob("*.npz"))[
        : _PHOTOGRAPHS + _LETTERS
    ]
    arrivals = np.array(stored) - datetime.fromisoformat(state["created"]).timestamp()
    arrays, engine = site.download(state["arrays"]["all"]), NativeEngine(setup)

    started = time.perf_counter()
    flashes = map(setup.flash, arrays["patterns"])
    spikes = list(engine.run(repeated(flashes, _NATIVE_TRIALS, 0, "verification")))
    ours_s, theirs_s = (time.perf_counter() - started) / len(spikes), np.median(np.diff(arrivals))
    maps_hz = np.array([setup.activity_map(each.cell) for each in spikes])
    both = maps_hz.reshape(-1, _NATIVE_TRIALS, *setup.spec.grid.shape), arrays["rates_hz"]
    removed = [
        _error_removed(setup, arrays["targets_hz"][:_PHOTOGRAPHS], e[:_PHOTOGRAPHS]) for e in both
    ]
    rows = [
        *_rate_rows(site, setup, state["id"], spikes),
        [
            "Error removed, %",
            *map(_percent, removed),
            f"{removed[1]['mean'] / removed[0]['mean']:.0%} kept",
        ],
        ["Letter F, r (best other turn)", *(_letter(setup, e[_PHOTOGRAPHS:]) for e in both), ""],
        ["Seconds per trial", f"{ours_s:.3f}", f"{theirs_s:.1f}", f"{theirs_s / ours_s:.0f} times"],
    ]
    size = f"{setup.cortex.cell_count:,} cells, {len(setup.cortex.slots):,} synapses"
    print_table([size, "native", "Mozaik", "Difference"], rows)
    log = (folder / "engine.log").read_text()
    peak_mb = max(map(int, re.findall(r"Memory usage: (\d+)MB", log)))
    worst = max(map(float, re.findall(r"photocurrents differ from ours by ([\d.]+)%", log)))
    print(f"Peak photocurrents differ by {worst}% at most, over all cells and patterns.")
    print(f"Mozaik's first trial came after {arrivals[0]:.0f} s. It took {peak_mb / 1024:.1f} GB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--model", type=Path, help="the folder of Rozsa_Cagnol2024")
    parser.add_argument("--parameters", default="param_MSA/defaults")
    options = parser.parse_args()
    home = options.home.resolve()
    print(optoscribe(home, "doctor").stdout)
    is_new = not (home / "setups").exists()
    if is_new and options.model:
        changes = [part for pair in _SHRUNK.items() for part in ("--set", *pair)]
        source = (options.model, "--parameters", options.parameters, *changes)
        optoscribe(home, "importmodel", "sheet", *source, *_ARRAY)
    elif is_new:
        optoscribe(home, "addsetup", "sheet", "--sheet-um", 1500, *_ARRAY)
    optoscribe(home, "prepare", "--setup", "sheet")
    with Site(home, "sheet") as site:
        compare(site, sorted(options.photographs.glob("*.png"))[-_PHOTOGRAPHS:])


if __name__ == "__main__":
    main()
