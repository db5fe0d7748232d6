import re

import numpy as np
import pytest
from django.core.management import call_command

from benchmarks.site import optoscribe
from simulation.vision.eye import Eye
from simulation.vision.films import Film, Grating
from tests.readers.test_tables import MAP, table

pytestmark = pytest.mark.slow


def test_simulate_builds_what_it_needs_and_matches_python(tmp_path, engine):
    patterns = np.random.default_rng(0).random((2, 24, 24))
    for name, given in {"stack": patterns, "one": patterns[1]}.items():
        np.save(tmp_path / "in.npy", given)
        options = ("--setup", "tiny", "--engine", "native", "--trials", 3, "--seed", 7)
        optoscribe(
            tmp_path / "home",
            "simulate",
            tmp_path / "in.npy",
            *options,
            "--out",
            tmp_path / f"{name}.npz",
        )
    expected = engine.rates_hz(patterns, 3, seed=7)
    np.testing.assert_array_equal(np.load(tmp_path / "stack.npz")["rates_hz"], expected)
    np.testing.assert_array_equal(np.load(tmp_path / "one.npz")["rates_hz"], expected[1:])


def test_see_shows_pictures_films_and_gratings(home, tmp_path, engine):
    pictures = np.random.default_rng(0).random((3, 10, 12))
    np.save(tmp_path / "in.npy", pictures)

    def see(*shown):
        options = ("--setup", "tiny", "--trials", 2, "--seed", 7, "--out", tmp_path / "out.npz")
        optoscribe(home, "see", *shown, *options)
        return np.load(tmp_path / "out.npz")["rates_hz"]

    eye = Eye(engine)
    np.testing.assert_array_equal(see(tmp_path / "in.npy"), eye.rates_hz(pictures, 2, seed=7))
    film = Film.covering(pictures, 20, eye.field_deg)
    frames_hz = see(tmp_path / "in.npy", "--frame-ms", 20)
    np.testing.assert_array_equal(frames_hz, eye.engine.play(None, 2, seed=7, film=film))
    (spikes,) = eye.watch([eye.grating(Grating(30, contrast=0.5), 70)], seed=7)
    gratings_hz = see("--gratings", 0, 30, "--contrast", 0.5, "--duration-ms", 70)
    np.testing.assert_array_equal(gratings_hz[1, 0], eye.setup.activity_map(spikes.cell, 70))


def test_decode_takes_a_kind_a_name_or_an_id(home, tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(0).uniform(0, 20, (3, 24, 24)))

    def decode(decoder, *limits):
        optoscribe(
            home,
            "decode",
            tmp_path / "in.npy",
            "--setup",
            "tiny",
            "--decoder",
            decoder,
            *limits,
            "--out",
            tmp_path / "out.npy",
        )
        return np.load(tmp_path / "out.npy")

    optimised, proportional = decode("optimised"), decode("proportional")
    assert optimised.shape == proportional.shape == (3, 24, 24)
    assert not np.allclose(optimised, proportional)
    np.testing.assert_array_equal(decode("optimised-starter"), optimised)
    np.testing.assert_array_equal(decode(1), proportional)
    np.save(tmp_path / "dead.npy", np.eye(24, dtype=bool))
    limited = decode("instant", "--max-mean-drive", 0.02, "--dead-leds", tmp_path / "dead.npy")
    assert 0 == limited.diagonal(0, 1, 2).max() < limited.mean((1, 2)).max() <= 0.02


def test_prepare_skips_what_is_done_and_full_adds_a_decoder(home, brief_schedule):
    assert optoscribe(home, "prepare", "--setup", "tiny").stderr == ""
    done = optoscribe(home, "prepare", "--setup", "tiny", "--full")
    assert "round 2" not in done.stderr
    assert "instant-starter (id 4), optimised-full (id 5), instant-full (id 6)" in done.stdout


def test_convert_gives_the_files_own_values(home, tmp_path):
    (tmp_path / "a.csv").write_text(table(-MAP))
    optoscribe(home, "convert", tmp_path / "a.csv", "--out", tmp_path / "a.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["maps"], -MAP[None])


def test_token_prints_only_the_token(tmp_path):
    assert "--create" in optoscribe(tmp_path, "token", "ada", status=1).stderr
    assert re.fullmatch(r"[0-9a-f]{40}\n", optoscribe(tmp_path, "token", "ada", "--create").stdout)


def test_addsetup_then_simulate(tmp_path):
    options = (
        "--sheet-um",
        500,
        "--led-count",
        9,
        "--map-bins",
        12,
        "--opsin-populations",
        "L23E",
        "L23I",
    )
    optoscribe(tmp_path, "addsetup", "mine", *options)
    np.save(tmp_path / "in.npy", np.ones((9, 9)))
    optoscribe(
        tmp_path, "simulate", tmp_path / "in.npy", "--setup", "mine", "--out", tmp_path / "out.npz"
    )
    assert np.load(tmp_path / "out.npz")["rates_hz"].shape == (1, 1, 12, 12)


@pytest.mark.parametrize(
    ("command", "array", "options", "said"),
    [
        ("simulate", np.ones((5, 5)), (), "80 x 80"),
        ("simulate", np.full((80, 80), 2.0), (), "[0, 1]"),
        ("simulate", np.ones((80, 80)), ("--engine", "magic"), "native"),
        ("simulate", np.ones((80, 80)), ("--trials", 10**9), "GB of memory"),
        ("see", np.full((9, 9), 255), (), "[0, 1]"),
        ("see", np.ones((9, 9)), ("--contrast", 1), "does not apply"),
        ("decode", np.full((80, 80), np.nan), (), "NaN"),
        ("decode", np.ones((80, 80)), ("--decoder", "magic"), "proportional"),
        ("decode", None, (), "No such file"),
    ],
)
def test_bad_input_is_refused_before_any_work(home, tmp_path, command, array, options, said):
    if array is not None:
        np.save(tmp_path / "in.npy", array)
    (out := tmp_path / "out").write_text("earlier result")
    errors = optoscribe(home, command, tmp_path / "in.npy", *options, "--out", out, status=1).stderr
    assert said in errors
    assert len(errors.splitlines()) == 1
    assert out.read_text() == "earlier result"


def test_migrations_match_the_models(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out
