import numpy as np
import pytest

from decoder.controllers import Controller, steer
from decoder.proportional import Proportional
from simulation.light import Light
from simulation.sensors import Bins
from tests.simulation.test_native import same


class Integrating(Controller):
    """Uniform light that rises while the mean rate is under the target's."""

    def __init__(self):
        self.known = []

    def next_light(self, target_hz, observations):
        self.known.append(len(observations))
        drive = 0.002 * sum((target_hz - seen).mean() for seen in observations)
        return Light(np.full((24, 24), np.clip(drive, 0, 1)), 10)


@pytest.mark.parametrize("wanted_hz", [10, 18])
def test_feedback_holds_a_rate_that_it_was_never_calibrated_for(tiny, engine, wanted_hz):
    target_hz = np.full((24, 24), wanted_hz)
    for spikes in steer(engine, Integrating(), target_hz, range(2), Bins(tiny), 2000):
        late_hz = tiny.activity_map(spikes.cell[spikes.time_ms > 1000], 1000)
        assert late_hz.mean() == pytest.approx(wanted_hz, rel=0.1)


@pytest.mark.parametrize(("delay_ms", "known"), [(10, [0, 1, 2, 3, 4]), (25, [0, 0, 0, 1, 2])])
def test_observations_arrive_only_after_their_delay(tiny, engine, delay_ms, known):
    steer(engine, controller := Integrating(), np.ones((24, 24)), [0], Bins(tiny, delay_ms), 50)
    assert controller.known == known


def test_a_decoder_is_a_controller_that_gives_its_flash(tiny, engine):
    decoder, target_hz = Proportional(tiny, 0.02, 50.0), 30 * np.tri(24)
    flash = tiny.flash(decoder.decode(target_hz))
    assert same(*steer(engine, decoder, target_hz, [3]), *engine.start([3]).advance(flash))
