"""Ours and the thesis's decoders, on maps evoked by photographs, through the site.

The last 100 photographs are reserved before any split, and only the thesis's networks see the
others. What the home holds already is not made again, so the command can be stopped and repeated.
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks import averaged_targets, decode_speed
from benchmarks.common import DECODER_COLUMNS, decoder_row, print_table
from benchmarks.site import Site, optoscribe

_RESERVED, _TRIALS = 100, 3
_PATTERNS = 6300  # so that the training split has over 5,000
_STARTERS = ("optimised-starter", "instant-starter")
_OURS = {
    "implant": (*_STARTERS, "antolik"),
    "small": ("optimised-full", "instant-full", *_STARTERS),
    "thesis": _STARTERS,
}
#: On `thesis`, Linear has 152 million weights and the MLP 596 million. Those of `implant` are in
#: `benchmarks.thesis_networks`.
_THESIS_KINDS = {
    "implant": (),
    "small": ("linear", "mlp", "cnn-v1", "cnn-v2"),
    "thesis": ("cnn-v1", "cnn-v2"),
}
#: The thesis's MSE and 1 - SSIM on its validation split, at the best epoch.
_PUBLISHED = {
    "linear": (0.310, 0.987),
    "mlp": (0.035, 0.734),
    "cnn-v1": (0.018, 0.578),
    "cnn-v2": (0.016, 0.572),
}


def _make(site: Site, command: str, route: str, name: str, *options: object) -> None:
    known = {row["name"] for row in site.get(f"{route}/?setup={site.setup}")["results"]}
    rest = ("--resume",) if name in known else options
    optoscribe(site.home, command, name, "--setup", site.setup, *rest)


def _training_pairs(site: Site, decoder: dict[str, Any]) -> int:
    statistics = (site.get(f"datasets/{pk}/statistics/") for pk in decoder["datasets"])
    return sum(each["splits"]["training"]["pairs"] for each in statistics)


def _scores(site: Site, targets: list[int], name: str, *, controls: bool) -> dict[str, Any]:
    title = f"Photographs: {name} on {site.setup}"
    for state in site.get("experiments/?limit=1000")["results"]:
        if state["title"] == title and state["status"] == "done":
            return dict(state["scores"])
    fields = {"decoder": name, "trials": _TRIALS, "seed": 0, "controls": controls, "title": title}
    return dict(site.outcome(site.submit(targets, **fields), 3600)["scores"])


def _targets(site: Site, reserved: list[Path]) -> list[int]:
    stored = site.get(f"targets/?setup={site.setup}&limit=1000")["results"]
    known = {target["name"]: target["id"] for target in stored}
    return [
        known.get(path.stem)
        or site.upload(path.name, path.read_bytes(), kind="picture", seed=0).json()["id"]
        for path in reserved
    ]


def compare(site: Site, photographs: list[Path]) -> None:
    kinds = _THESIS_KINDS[site.setup]
    pictures = ("--pictures", *photographs[:-_RESERVED], "--patterns", _PATTERNS)
    if kinds:
        _make(site, "dataset", "datasets", "photographs", *pictures)
    for kind in kinds:
        _make(
            site,
            "train",
            "trainings",
            f"thesis-{kind}",
            "--kind",
            kind,
            "--datasets",
            "photographs",
        )
    decoders = {d["name"]: d for d in site.get(f"setups/{site.setup}/")["decoders"]}
    targets, rows, controls = _targets(site, photographs[-_RESERVED:]), [], {}
    for name in (*_OURS[site.setup], *(f"thesis-{kind}" for kind in kinds)):
        scores = _scores(site, targets, name, controls=not controls)
        rows.append([*decoder_row(name, scores), f"{_training_pairs(site, decoders[name]):,}"])
        controls = controls or scores["controls"]
    rows += [[*decoder_row(name, scores), ""] for name, scores in controls.items()]
    print_table([f"`{site.setup}`", *DECODER_COLUMNS, "Trained on"], rows)
    if not kinds:
        return

    rows = []
    for kind in kinds:
        ours = decoders[f"thesis-{kind}"]["record"]["scores"]["validation"]
        pairs = zip((ours["mse"], ours["one_minus_ssim"]), _PUBLISHED[kind], strict=True)
        rows.append([kind, *(f"{value:.3f}" for pair in pairs for value in pair)])
    print_table([f"Stimuli, `{site.setup}`", "MSE", "The thesis", "1 - SSIM", "The thesis"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of PNG files")
    parser.add_argument("--home", type=Path, required=True)
    setups = (*_THESIS_KINDS, "tile")
    parser.add_argument("--setups", nargs="+", choices=setups, default=setups)
    options = parser.parse_args()
    home, photographs = options.home.resolve(), sorted(options.photographs.glob("*.png"))
    for setup in options.setups:
        if setup == "tile":
            with Site(home, "small") as site:
                site.api.post("setups/", json={"name": setup, "settings": {"emitter": "tile"}})
        optoscribe(
            home, "prepare", "--setup", setup, *(["--full"] if setup in ("small", "tile") else [])
        )
        with Site(home, setup) as site:
            if setup == "tile":
                averaged_targets.compare(site, photographs[-_RESERVED:])
            else:
                compare(site, photographs)
            if _THESIS_KINDS.get(setup):
                decode_speed.measure(site, photographs[-_RESERVED:], _OURS[setup])


if __name__ == "__main__":
    main()
