"""Taking the trials of a film through an engine, and showing the first as it runs."""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

import numpy as np

from backend.experiments.films import live_frames
from backend.experiments.models import Experiment
from simulation.cortex.model import STEPS_PER_MS
from simulation.engines.base import Check, Engine
from simulation.errors import InputError
from simulation.frames import FrameCounts
from simulation.trials import MOST_STORED_SPIKES, Spikes, Trial


def whole_trials(
    experiment: Experiment,
    engine: Engine,
    trials: Sequence[Trial],
    edges: np.ndarray,
    check: Check,
    report: Callable[[float], None],
) -> Generator[Spikes]:
    """`report` is told how many of the trials have been simulated, parts included."""
    parts, counts, shares = defaultdict[int, list[Spikes]](list), [0] * len(trials), {}
    first, written = FrameCounts(engine.setup, edges, dtype=np.uint32), 0
    with live_frames(experiment) as live, closing(engine.run_in_parts(trials, check)) as coming:
        for index, spikes, until_ms in coming:
            parts[index].append(spikes)
            counts[index] += len(spikes.cell)
            if counts[index] > MOST_STORED_SPIKES:
                raise InputError(
                    f"A trial fired over {MOST_STORED_SPIKES:,} spikes, the most that one may "
                    "store. Shorten or dim the light, or use the `play` command."
                )
            if index == 0:
                first.add(spikes)
                ready = int(np.searchsorted(edges[1:], until_ms * STEPS_PER_MS, "right"))
                live.write(first.counts[written:ready].tobytes())
                written = ready
            shares[index] = until_ms / trials[index].duration_ms
            report(sum(shares.values()))
            if until_ms == trials[index].duration_ms:
                yield Spikes.joined(parts.pop(index))
