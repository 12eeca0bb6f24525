import numpy as np
import pytest
from scipy import stats

from morl import InputError
from morl.core import random
from morl.core.seeds import Draws, derive_seed, new_stream, quiet_stream


def test_generator_is_splitmix64():
    # The published first outputs for the seed 1234567.
    stream = np.array([1234567, 0], dtype=np.uint64)
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [int(random.bits(stream)) for _ in published] == published


def test_python_and_compiled_generators_agree():
    draws, stream = Draws(5), new_stream(5)
    assert [draws.uniform() for _ in range(20)] == [random.uniform(stream) for _ in range(20)]


@pytest.mark.parametrize(("draw", "law"), [(random.uniform, "uniform"), (random.normal, "norm")])
def test_draws_follow_their_law(draw, law):
    stream = new_stream(0)
    assert stats.kstest([draw(stream) for _ in range(5000)], law).pvalue > 0.01


def test_shuffles_are_uniform():
    draws = Draws("shuffles")
    _, counts = np.unique(
        [draws.shuffled(range(3)) for _ in range(3000)], axis=0, return_counts=True
    )
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.01


def test_a_quiet_stream_gives_means():
    quiet = quiet_stream()
    assert (random.uniform_noise(quiet), random.normal_noise(quiet)) == (0, 0)
    assert random.coin_noise(quiet, 0.3) == 0.3
    assert not random.glitch(quiet, 1.0)


def test_derived_seeds_keep_their_parts_apart():
    assert (
        len({derive_seed(1, 23), derive_seed(12, 3), derive_seed("1", 23), derive_seed(123)}) == 4
    )


@pytest.mark.parametrize("seed", [-1, 1.5, True, "0"])
def test_bad_seeds_are_refused(seed):
    with pytest.raises(InputError, match="seed must be a whole number"):
        new_stream(seed)
