import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from decoder import recipes
from decoder.statistics import describe
from learning import datasets
from learning.datasets import Split, Stream
from simulation.errors import InputError
from tests.decoder.conftest import import_arrays, toy_arrays


def read(folder):
    return datasets.join(map(datasets.read_chunk, datasets.chunk_paths(folder)))


def interrupt(*_):
    raise InterruptedError


def test_an_interrupted_dataset_resumes_to_the_same_pairs(engine, tmp_path):
    recipe, done = recipes.Recipe(14, trials=3, seed=1, generators=("dots", "blobs")), []
    with pytest.raises(InterruptedError):
        recipes.generate(tmp_path / "a", recipe, engine, interrupt)
    for name in "ab":
        recipes.generate(tmp_path / name, recipe, engine, done.append)
    assert done == [1, 32 / 42, 1]
    for resumed, whole in zip(read(tmp_path / "a"), pairs := read(tmp_path / "b"), strict=True):
        np.testing.assert_array_equal(resumed, whole)
    assert len(np.unique(pairs.patterns, axis=0)) == 14
    assert len(np.unique(pairs.rates_hz, axis=0)) == 42
    np.testing.assert_allclose(pairs.cell_counts.sum(1), 0.15 * pairs.rates_hz.sum((1, 2)), 1e-4)


def test_all_crops_and_trials_of_a_picture_share_a_split(engine, tmp_path):
    levels = np.arange(10) / 16
    pictures = [np.full((30, 50), level) for level in [*levels, levels[3]]]
    assert recipes.store_pictures(tmp_path, pictures, 24) == 10
    recipes.generate(tmp_path, recipes.Recipe(20, 2, pictures=10), engine, lambda _: None)
    pairs = read(tmp_path)
    assert np.bincount(pairs.split).tolist() == [32, 4, 4]
    assert len(set(zip(pairs.patterns[:, 0, 0], pairs.split, strict=True))) == 10


@given(st.integers(3, 5000), st.integers(0, 99))
def test_a_split_is_80_10_10_and_never_empty(count, seed):
    sizes = np.bincount(datasets.split_sources(count, seed))
    assert sizes.sum() == count
    assert sizes.min() > 0
    assert np.abs(sizes - np.array([0.8, 0.1, 0.1]) * count).max() < 1.5


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """More chunks than are shuffled at once. Each pair's map is its number."""

    def make(numbers):
        ids = np.array(numbers)
        return datasets.Pairs(ids, ids, ids, (ids % 10 == 0).astype(np.uint8))

    datasets.fill(folder := tmp_path_factory.mktemp("numbered"), 600, make, lambda _: None)
    return folder


@given(st.integers(1, 700), st.integers(0, 99))
def test_a_stream_gives_each_pair_of_its_split_once(numbered, size, seed):
    batches = [b.rates_hz for b in Stream([numbered]).shuffled(size, np.random.default_rng(seed))]
    assert {len(batch) for batch in batches[:-1]} <= {size}
    order = np.concatenate(batches).tolist()
    assert order != sorted(order) == [number for number in range(600) if number % 10]


def as_mozaik(stack):
    """Axis 0 runs along +x, and axis 1 along +y."""
    return np.rot90(stack, -1, (2, 3))


@pytest.mark.parametrize(
    ("axes", "stimuli_as", "activity_as", "notes"),
    [
        ("row-column", np.copy, np.copy, 1),
        ("x-y", as_mozaik, as_mozaik, 1),
        ("row-column", np.copy, as_mozaik, 2),
        ("row-column", np.asfortranarray, lambda a: a.swapaxes(2, 3), 2),
        ("x-y", as_mozaik, lambda a: a[:, 0], 2),
    ],
)
def test_either_axis_order_gives_the_same_pairs(tmp_path, axes, stimuli_as, activity_as, notes):
    stimuli, activity = toy_arrays(40)
    count, said = import_arrays(tmp_path, stimuli_as(stimuli), activity_as(activity), axes)
    assert (count, len(said)) == (40, notes)
    np.testing.assert_allclose(read(tmp_path).patterns, stimuli[:, 0], atol=1e-3)
    np.testing.assert_allclose(read(tmp_path).rates_hz, activity[:, 0], rtol=1e-6)


def test_an_import_keeps_repeats_together_and_unrelated_maps_as_they_are(tmp_path):
    stimuli = np.tile(toy_arrays(10)[0], (4, 1, 1, 1))
    activity = np.random.default_rng(1).random((40, 1, 30, 30), np.float32)
    import_arrays(tmp_path, stimuli, activity)
    pairs = read(tmp_path)
    np.testing.assert_array_equal(pairs.rates_hz, activity[:, 0])
    np.testing.assert_array_equal(pairs.split, np.tile(pairs.split[:10], 4))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda s, a: (a, s), "stimuli first"),
        (lambda s, a: (s, a - a.mean()), "before the thesis's preprocessing"),
        (lambda s, a: (s, a[:-1]), "but 39"),
        (lambda s, a: (s[..., 1:], a), "H = W"),
        (lambda s, a: (s[:0], a[:0]), "shaped"),
        (lambda s, a: (s, np.concatenate([a[:-1], np.nan * a[:1]])), "number 39"),
    ],
)
def test_a_bad_import_is_explained(tmp_path, change, said):
    with pytest.raises(InputError, match=said):
        import_arrays(tmp_path, *change(*toy_arrays(40)))


def test_statistics_are_those_of_the_whole_arrays(toy_dataset):
    pairs, described = read(toy_dataset), describe(toy_dataset, 1000 / 150)
    rates_hz = pairs.rates_hz[pairs.split == Split.TEST]
    expected = {name: getattr(rates_hz, name)() for name in ("min", "max", "mean", "std")}
    assert described["splits"]["test"]["rates_hz"] == pytest.approx(expected, rel=1e-5)
    assert [split["pairs"] for split in described["splits"].values()] == [160, 20, 20]
    spikes = np.rint(0.15 * pairs.rates_hz).astype(int).ravel()
    assert described["histograms"]["rates_hz"]["counts"] == np.bincount(spikes).tolist()
