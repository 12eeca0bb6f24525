import itertools

import numpy as np
import pytest
from scipy import stats

from morl import InputError, statistics

NAN = np.nan


def test_resampling_never_mixes_fixed_tasks():
    assert statistics.mean([[0, 0, 0], [10, 10, 10]], tasks="fixed") == (5, 5, 5)


def test_sampled_tasks_are_resampled():
    assert statistics.mean([[0, 0, 0], [10, 10, 10]]) == (5, 0, 10)


def test_each_task_counts_alike_however_many_runs_it_has():
    assert statistics.mean([[0, 0, 0], [NAN, 10, NAN]], tasks="fixed") == (5, 5, 5)


def test_one_run_has_no_interval():
    value, low, high = statistics.mean([3.0])
    assert value == 3
    assert np.isnan([low, high]).all()


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    scores = [[-1000, 1, 2, NAN], [3, 4, 1000, 0], [NAN, NAN, 5, NAN]]
    assert statistics.interquartile_mean(scores).value == 2.5


def test_one_tasks_interval_is_scipys():
    runs = np.random.default_rng(0).exponential(size=60)
    expected = stats.bootstrap([runs], np.mean, method="percentile", rng=1).confidence_interval
    assert statistics.mean(runs)[1:] == pytest.approx(tuple(expected), abs=0.02)


def test_intervals_cover_the_true_mean():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(100, 20, 1)) + rng.normal(size=(100, 20, 3))
    covered = [low < 0 < high for _, low, high in map(statistics.mean, samples.tolist())]
    assert 90 <= sum(covered) < 100


def test_probability_of_improvement_counts_pairs_within_each_task():
    rng = np.random.default_rng(0)
    ours, theirs = rng.integers(4, size=(6, 5)) * 1.0, rng.integers(4, size=(6, 3)) * 1.0
    ours[0, 1] = theirs[2, 0] = NAN
    by_task = [
        np.mean([(a > b) + (a == b) / 2 for a, b in itertools.product(x, y) if not np.isnan(a + b)])
        for x, y in zip(ours, theirs, strict=True)
    ]
    found = statistics.probability_of_improvement(ours, theirs, rows="tasks")
    assert found.value == pytest.approx(np.mean(by_task))
    assert found.low < found.value < found.high


def test_pairing_sees_a_small_gain_under_large_differences_between_tasks():
    base = np.arange(10.0)[:, None] * [100, 100]
    assert statistics.probability_of_improvement(base + 1, base, rows="tasks") == (1, 1, 1)


def test_a_profile_is_the_share_of_runs_at_or_above():
    shares = statistics.performance_profile([[0, 1], [1, NAN]], [0, 0.5, 1, 2])
    assert shares.tolist() == [1, 0.75, 0.75, 0]


def test_steps_to_reach_a_target():
    losses = [[5, 1, 0], [5, 4, 3], [NAN, 2, 1]]
    assert statistics.steps_to_reach([10, 20, 30], losses, 1).tolist() == [20, np.inf, 30]


@pytest.mark.parametrize("scores", [[], [[1], [1, 2]], [[NAN]], [[np.inf]], np.ones((2, 2, 2))])
def test_bad_scores_are_refused(scores):
    with pytest.raises(InputError):
        statistics.mean(scores)


def test_the_interquartile_means_interval_is_scipys():
    runs = np.random.default_rng(0).exponential(size=61)
    expected = stats.bootstrap(
        [runs], lambda x, axis: stats.trim_mean(x, 0.25, axis), method="percentile", rng=1
    )
    found = statistics.interquartile_mean([*runs, NAN])
    assert found.value == pytest.approx(stats.trim_mean(runs, 0.25))
    assert found[1:] == pytest.approx(tuple(expected.confidence_interval), abs=0.02)


def test_an_array_must_say_which_way_it_lies():
    by_task = np.array([[0.0, 0, 0], [10, 10, 10]])
    with pytest.raises(InputError, match='rows="runs"'):
        statistics.mean(by_task.T)
    forms = (by_task, "tasks"), (by_task.T, "runs"), (dict(enumerate(by_task)), None)
    assert {statistics.mean(each, rows=rows, tasks="fixed") for each, rows in forms} == {(5, 5, 5)}


def test_tasks_with_names_are_paired_by_them():
    ours, theirs = {"easy": [9, 9], "hard": [1, 1]}, {"hard": [0, 0], "easy": [8, 8]}
    assert statistics.probability_of_improvement(ours, theirs).value == 1
