"""Stands in for Mozaik's interpreter. It speaks the driver's protocol, and misbehaves on request.

It lights the cells by Mozaik's published rules, from the request's own files. Lit cells fire.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from simulation.prosthesis.flash_response import FLUXES, flash_response_pa


def install(folder, monkeypatch):
    """Return the file whose text chooses the behaviour."""
    (mode := folder / "mode").write_text("work")
    script = folder / "python"
    root = Path(__file__).parents[2]
    script.write_text(
        f"#!/bin/sh\nPYTHONPATH='{root}' exec '{sys.executable}' '{__file__}' '{mode}'\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv("OPTOSCRIBE_MOZAIK_PYTHON", str(script))
    return mode


def flux(request, image):
    spacing, half = request["array"]["spacing"], len(image) // 2
    assert request["array"]["size"] == 2 * half * spacing
    assert half % 2 == 0
    table, positions = np.load("light.npy"), np.load("model/sheet-0.npz")["positions_um"]
    radii = np.linspace(0, 299.7 * 2**0.5, table.shape[1])
    x, y = np.rint((positions[:2] + request["shift_um"]) / spacing).clip(-half, half).astype(int)
    lit = []
    for i, j, depth in zip(x, y, np.rint(positions[2] / 10).astype(int), strict=True):
        line = np.interp(spacing * np.arange(half + 1), radii, table[depth], right=0)
        reach = np.argmax(line.sum() - line.cumsum() < 0.01 * line.sum())
        steps = np.arange(-reach, reach + 1)
        kernel = np.interp(spacing * np.hypot(steps[:, None], steps), radii, table[depth], right=0)
        near = np.pad(image, reach)[half + i :, half + j :][: len(steps), : len(steps)]
        lit.append((kernel * near).sum())
    return 1.1583e17 * request["signal"]["intensity"] * np.array(lit, np.float32)


def say(**message):
    print(json.dumps(message), flush=True)


def main(mode):
    request, behaviour, index = json.loads(Path("request.json").read_text()), mode.read_text(), 0
    timing = [request["signal"][name] for name in ("duration", "onset_time", "offset_time")]
    cells = sum(len(np.load(path)["start_mv"]) for path in Path("model").glob("sheet-*"))
    print("a banner")
    print("Building <b>the</b> network", file=sys.stderr, flush=True)
    say(versions={"mozaik": "fake"})
    for pattern, trials in enumerate(request["trials"]):
        light = flux(request, np.load(f"image-{pattern}.npy")) * (
            1.2 if behaviour == "brighter" else 1
        )
        peaks = np.interp(light, FLUXES, flash_response_pa(*timing).max(0))
        fired = np.flatnonzero(peaks > 60)[::-1]
        for _ in range(trials):
            spikes = {
                "cell": [*fired, 0, 0],
                "time_ms": [*np.full(len(fired), 75.0), 0.0, timing[0]],
            }
            np.savez(
                f"trial-{index}.npz", peaks_pa=np.pad(peaks, (0, cells - len(peaks))), **spikes
            )
            say(trial=index)
            index += 1
            if behaviour == "hang":
                children = [
                    subprocess.Popen(["sleep", "600"], start_new_session=new)
                    for new in (False, True)
                ]
                mode.with_name("tree").write_text(
                    json.dumps([os.getpid(), *(c.pid for c in children)])
                )
                time.sleep(600)
            if behaviour == "crash":
                sys.exit("Segmentation of the cortex")
            if behaviour == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            if behaviour == "explode":
                return say(error="Mozaik aborted the run.")
            if behaviour == "short":
                return say(done=True)
    return say(done=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
