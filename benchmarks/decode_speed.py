"""How long one target takes to decode, in Python and through the API."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.common import median_ms, photograph_patterns, print_table
from benchmarks.site import Site, npy
from simulation.engines.native import NativeEngine

_TARGETS = 21
_PEER = "thesis-cnn-v2"


def measure(site: Site, photographs: list[Path], decoders: Sequence[str]) -> None:
    """The API's time includes storing the pattern, and the client's reading of the answer."""
    setup = site.open_setup()
    shown = photograph_patterns(photographs[:_TARGETS], setup.spec.leds)
    targets_hz = NativeEngine(setup).rates_hz(shown, seed=1, stream="target")[:, 0]
    ids = [site.upload("timed.npy", npy(target)).json()["id"] for target in targets_hz]

    def request(name: str, target: int) -> object:
        answer = site.api.post("patterns/", json={"target": target, "decoder": name})
        return answer.raise_for_status().json()

    times = {
        name: (
            median_ms(site.open_decoder(name).decode, targets_hz),
            median_ms(partial(request, name), ids),
        )
        for name in (_PEER, *decoders)
    }
    peer_ms = times[_PEER][0]
    print_table(
        [f"One target, `{site.setup}`", "Python, ms", "Over the thesis's CNN", "API, ms"],
        [
            [name, f"{ms:.1f}", f"{ms / peer_ms:.2f}", f"{api:.0f}"]
            for name, (ms, api) in times.items()
        ],
    )
