"""The encoder against its baselines, shared and separate cores, barcodes, and eye tracking.

What the home holds already is not made again, so the command can be stopped and repeated.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import print_table, ratio_of_means
from benchmarks.site import Site, npy
from encoder import sessions
from encoder.recordings import Recording, shifted
from encoder.sessions import Session
from simulation.storage import load_arrays

#: Two arrays, for 20 minutes in all.
SESSIONS = {"long": Session(16, seed=0), "short": Session(4, seed=1)}
_JITTER_PX, _EYE_ROUNDS = 3.0, 4
#: In nats per spike: a cell with less has no field to speak of.
_TUNED = 0.05


def shared_encoder(site: Site) -> dict[str, Any]:
    for name, session in SESSIONS.items():
        site.made("recordings", name, **vars(session))
    started = time.perf_counter()
    state = site.made("encoders", "shared", recordings=[*SESSIONS])
    if (minutes := (time.perf_counter() - started) / 60) > 0.1:
        print(f"The laptop preset and its baselines took {minutes:.1f} minutes.\n")
    return state


def _cells(site: Site, encoder: dict[str, Any]) -> dict[str, np.ndarray]:
    """Those that fire in the test trials."""
    cells = site.get(f"encoders/{encoder['id']}/anatomy/")["cells"]
    rows = [{**cell, **cell["gains"]} for cell in cells if cell["gains"]["encoder"] is not None]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _against_baselines(cells: dict[str, np.ndarray]) -> None:
    rows, groups = [], {"All": cells["population"] != ""}
    groups |= {name: cells["population"] == name for name in np.unique(cells["population"])}
    miss_deg = np.abs((cells["orientation_deg"] - cells["true_orientation_deg"] + 90) % 180 - 90)
    for name, chosen in groups.items():
        ours, *others = (cells[model][chosen] for model in ("encoder", "gqm", "ln"))
        tuned = chosen & (cells["encoder"] > _TUNED)
        rows.append(
            [
                *(f"{name}: {chosen.sum()}", *(f"{own.mean():.3f}" for own in (ours, *others))),
                *(ratio_of_means(ours, other) for other in others),
                f"{np.mean(miss_deg[tuned] <= 30):.0%} of {tuned.sum()}",
            ]
        )
    print_table(["Cells", "Encoder", "GQM", "LN", "Over GQM", "Over LN", "Within 30°"], rows)


def _against_separate_cores(site: Site, cells: dict[str, np.ndarray]) -> None:
    """For the short recording, which has the most to gain."""
    alone = site.made("encoders", "short", recordings=["short"], baselines=False)
    own, shared = _cells(site, alone)["encoder"], cells["encoder"][cells["recording"] == "short"]
    print_table(
        ["The short recording's own core", "The shared core", "Ratio"],
        [[f"{own.mean():.3f}", f"{shared.mean():.3f}", ratio_of_means(shared, own)]],
    )


def _eye(site: Site) -> None:
    """The short recording is uploaded again, as it would be had the eye wandered."""
    still = Recording(site.folder / "recordings" / str(site.made("recordings", "short")["id"]))
    trials = [load_arrays(path) for path in sorted(still.folder.glob("[0-9]*.npz"))]
    session = Session(jitter_px=_JITTER_PX, seed=2)
    gaze_px = np.concatenate([sessions.gaze_px(session, n) for n in range(len(trials))])
    frames, counts = (np.concatenate([t[name] for t in trials]) for name in ("frames", "counts"))
    fields = {"frame_ms": sessions.FRAME_MS, "trial_frames": sessions.TRIAL_FRAMES}
    site.api.post(
        "recordings/import/",
        data={"setup": site.setup, "name": "wandering", **fields},
        files={"frames": npy(shifted(frames, gaze_px)), "counts": npy(counts)},
    )
    options = {"recordings": ["wandering"], "eye_rounds": _EYE_ROUNDS, "baselines": False}
    found = site.download(f"encoders/{site.made('encoders', 'tracked', **options)['id']}/arrays/")
    # Only the eye's movement can be known: an offset would move every field instead.
    spreads = (np.sqrt(px.var(0).sum()) for px in (gaze_px, found["gaze_px_wandering"] - gaze_px))
    fair = np.isfinite(found["gain_encoder"])
    with_still_eye = site.download(f"encoders/{site.made('encoders', 'short')['id']}/arrays/")
    gains = found["gain_encoder"], with_still_eye["gain_encoder"]
    print_table(
        ["Jitter, px RMS", "Left after tracking", "Gain, tracked", "Gain, with a still eye"],
        [[*(f"{px:.2f}" for px in spreads), *(f"{own[fair].mean():.3f}" for own in gains)]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True)
    with Site(parser.parse_args().home.resolve(), "small") as site:
        cells = _cells(site, shared_encoder(site))
        _against_baselines(cells)
        _against_separate_cores(site, cells)
        _eye(site)


if __name__ == "__main__":
    main()
