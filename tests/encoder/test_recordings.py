import numpy as np
import pytest
import torch

from encoder import sessions
from encoder.core import Core
from encoder.imports import Description, import_recording
from encoder.likelihood import PerSpike
from encoder.network import Encoder
from encoder.presets import PRESETS
from encoder.recordings import Recording
from learning.datasets import chunk_path
from simulation.errors import InputError
from simulation.vision.eye import Eye

RNG = np.random.default_rng(0)
FRAMES, COUNTS = RNG.integers(0, 256, (300, 8, 9), np.uint8), RNG.poisson(1, (300, 3))


def stored(folder, frames=FRAMES, counts=COUNTS, **described):
    description = Description(**{"trial_frames": 30, **described})
    import_recording(folder, lambda: frames, lambda: counts, description)
    return Recording(folder)


@pytest.mark.parametrize(
    ("frames", "counts"),
    [
        (np.moveaxis(FRAMES, 0, -1), COUNTS.T),
        (FRAMES[:, None] / 255, COUNTS.astype(np.float32)),
        (np.asfortranarray(FRAMES + 1e6), COUNTS.astype(">i2")),
    ],
)
def test_the_order_of_axes_and_the_units_do_not_matter(tmp_path, frames, counts):
    plain, other = stored(tmp_path / "a").trial(4), stored(tmp_path / "b", frames, counts).trial(4)
    np.testing.assert_allclose(other.contrast, plain.contrast, atol=1e-3)
    np.testing.assert_array_equal(other.counts, COUNTS[120:150])


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"counts": COUNTS[:-1]}, "differ in length"),
        ({"counts": COUNTS / 7}, "not rates"),
        ({"counts": 0 * COUNTS}, "No spike"),
        ({"frames": 0 * FRAMES}, "must vary"),
        ({"frames": FRAMES[:, :3]}, "8 pixels a side"),
        ({"frames": FRAMES[..., None].repeat(3, -1)}, r"\(frame, row, column\)"),
        ({"trial_frames": 100}, "fewer than 10 trials"),
        ({"frame_ms": float("nan")}, "A frame lasts"),
    ],
)
def test_a_bad_recording_is_explained(tmp_path, changes, said):
    with pytest.raises(InputError, match=said):
        stored(tmp_path, **changes)


def test_what_lies_in_a_gap_has_no_say(tmp_path):
    frames, counts = FRAMES.astype(float), COUNTS.copy()
    frames[14], counts[:30, 1] = np.nan, -1
    trial = (recording := stored(tmp_path, frames, counts)).trial(0)
    assert np.flatnonzero(trial.valid[:, 0]).tolist() == [11, 12, 13, 26, 27, 28, 29]
    encoder = Encoder(Core(PRESETS["laptop"].architecture, 12, bars=False), [np.ones((3, 2))])
    lesson = PerSpike(encoder.eval(), [recording], "cpu")
    gained = lesson.gained(trial)
    assert (gained != 0).tolist() == [True, False, True]
    louder = trial._replace(counts=trial.counts + 9 * ~trial.valid)
    torch.testing.assert_close(lesson.gained(louder), gained)


def test_clouds_lie_in_the_cats_band():
    power = np.abs(np.fft.fft2(sessions.clouds(20, 40, RNG) - 127.5)) ** 2
    cycles = np.hypot(*np.meshgrid(*2 * [np.fft.fftfreq(40, sessions.PIXEL_DEG)]))
    assert power[:, (cycles >= 0.2) & (cycles <= 2)].sum() > 0.99 * power.sum()


def test_a_session_resumes_and_jitter_moves_only_the_screen(engine, tmp_path):
    still, moving = (sessions.Session(0.14, 2, jitter_px) for jitter_px in (0, 3))
    sessions.record(tmp_path, still, Eye(engine), lambda _: None)
    before = Recording(tmp_path).trial(1)
    chunk_path(tmp_path, 1).unlink()
    sessions.record(tmp_path, moving, Eye(engine), lambda _: None)
    gaze = [sessions.gaze_px(moving, trial) for trial in range(200)]
    assert np.sqrt(np.square(gaze).sum(-1).mean()) == pytest.approx(3, rel=0.1)
    assert not np.array_equal(Recording(tmp_path).trial(1).contrast, before.contrast)
    for ours, theirs in zip(Recording(tmp_path, gaze).trial(1), before, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert before.counts.shape == (160, 16)
    assert before.counts.sum() > 50
