import itertools
import warnings

import numpy as np
import pytest

import morl
from morl import metrics
from morl.metrics.welfare import named_utility, plane_above

WORKED = [
    (metrics.Nash(), [1, 9], 3),
    (metrics.Nash(), [0, 9], 0),
    (metrics.Nash(), [1e200, 1e300], 1e250),
    (metrics.Nash(objectives=[1, 2], offset=1), [-5, 0, 3], 2),
    (metrics.PMean(1), [0, 3], 1.5),
    (metrics.PMean(2), [1, 7], 5),
    (metrics.PMean(-1), [2, 6], 3),
    (metrics.PMean(-1), [0, 6], 0),
    (metrics.PMean(1e-14), [1, 9], 3),
    (metrics.PMean(-1000), [10, 20], 10 * 2**0.001),
    (metrics.Egalitarian(offset=[10, 0]), [-7, 4], 3),
    (metrics.GeneralisedGini(), [6, 3], 4),
    (metrics.GeneralisedGini([3, 2, 0]), [5, 9, 1], 13),
    (metrics.ThresholdedLexicographic([0.8]), [0.1 + 0.7, -4], -4),
    (metrics.ThresholdedLexicographic([2, 2], priority=10), [1, 0, 7], -113),
    (metrics.FishwoodMeals(), [3, 5], 2),
    (metrics.FishwoodMeals(), [3, 9], 3),
]


@pytest.mark.parametrize(("utility", "value", "expected"), WORKED, ids=str)
def test_worked_cases_alone_and_in_batches(utility, value, expected):
    assert utility(value) == pytest.approx(expected, rel=1e-12)
    rng = np.random.default_rng(0)
    low = 5 * rng.random((4, 50, len(value)))
    high = low + rng.random(low.shape) * (rng.random(low.shape) < 0.5)
    assert utility(low).shape == (4, 50) and (utility(low) <= utility(high) + 1e-12).all()
    assert utility(low)[2, 7] == pytest.approx(utility(low[2, 7]))


def test_the_metrics_take_them_and_are_exact():
    found, best = [(1, 4), (9, 0)], [(1, 4), (3, 3)]
    with warnings.catch_warnings(action="error"):
        summary = metrics.utility_summary(found, utility=metrics.Nash())
        assert summary.exact and summary.mean == pytest.approx(2)
        assert metrics.max_utility_loss(found, best, utility=metrics.Egalitarian()) == 2


def test_a_table_builds_one():
    assert named_utility("nash") == metrics.Nash()
    built = named_utility({"name": "p-mean", "p": -1, "objectives": [1, 2]})
    assert built == metrics.PMean(-1.0, objectives=(1, 2))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"p": 1}, "accepted: constrained, egalitarian"),
        ({"name": "p-mean"}, "needs a value for 'p'"),
        ({"name": "p-mean", "p": "low"}, "finite number"),
        ({"name": "nash", "ofset": 1}, "did you mean 'offset'"),
        ({"name": "nash", "objectives": [-1]}, "counted from 0"),
        ({"name": "nash", "objectives": [3]}, "only the objectives 0 to 2"),
        ({"name": "nash"}, r"got \[-1.0, -4.0, 2.0\]"),
        ({"name": "generalised-gini", "weights": [1, 2, 3]}, "must descend"),
        ({"name": "thresholded-lexicographic", "thresholds": 1}, "for 2 objectives, not 3"),
        ({"name": "constrained", "maximise": 0, "at_least": {}}, "one or more objectives"),
        ({"name": "constrained", "maximise": 0, "at_least": {0: 1}}, "an objective twice"),
        ({"name": "constrained", "maximise": "time", "at_least": {1: 1}}, "counted from 0"),
        ({"name": "constrained", "maximise": 0, "at_least": {"1": np.nan}}, "finite number"),
        ({"name": "constrained", "maximise": 0, "at_least": {3: 1}}, "objectives 0 to 2"),
        ({"name": "fishwood"}, "for 2 objectives, not 3"),
    ],
)
def test_bad_input_is_named(table, words):
    with pytest.raises(morl.InputError, match=words):
        named_utility(table)([[-1, -4, 2]])


def test_the_lorenz_set_is_what_nothing_lorenz_dominates():
    assert metrics.lorenz_dominates([2, 2], [3, 1]) and not metrics.lorenz_dominates([2, 2], [4, 1])
    assert not metrics.lorenz_dominates([0.1, 0.2], [0.2, 0.1])
    assert metrics.lorenz_dominates([0.15, 0.15], [0.1, 0.2])
    for seed in range(10):
        points = np.unique(np.random.default_rng(seed).integers(6, size=(15, 3)), axis=0)
        kept = [
            p.tolist() for p in points if not any(metrics.lorenz_dominates(q, p) for q in points)
        ]
        assert metrics.lorenz_set(points).tolist() == kept


@pytest.mark.parametrize("d", [1, 2, 3])
def test_stochastic_dominance_agrees_with_its_definition(d):
    rng, answers = np.random.default_rng(d), set()
    for _ in range(150):
        second = rng.integers(3, size=(4, d))
        first = second + rng.choice([-1, 0, 1], size=(4, d), p=[0.1, 0.5, 0.4])
        corners = np.array(list(itertools.product(range(-1, 4), repeat=d)))
        ours, theirs = ((x[:, None] <= corners).all(axis=2).sum(axis=0) for x in (first, second))
        expected = bool((ours <= theirs).all() and (ours < theirs).any())
        even = np.full(4, 0.25)
        assert metrics.stochastically_dominates((first, even), (second, even)) == expected
        answers.add(expected)
    assert answers == {True, False}


def test_equal_marginals_dominate_only_jointly():
    apart, together = ([[0, 1], [1, 0]], [0.5, 0.5]), ([[0, 0], [1, 1]], [0.5, 0.5])
    assert metrics.stochastically_dominates(apart, together)
    assert not metrics.stochastically_dominates(together, apart)
    assert not metrics.stochastically_dominates(apart, together, strictly="marginal")
    assert not metrics.stochastically_dominates(([[0.1 + 0.2]], [1]), ([[0.3]], [1]))
    with pytest.raises(morl.InputError, match=r"sum to 0\.5"):
        metrics.stochastically_dominates(apart, ([[0, 0]], [0.5]))
    many = np.random.default_rng(0).random((1000, 4)), np.full(1000, 0.001)
    with pytest.raises(morl.TooLargeError, match="round the returns"):
        metrics.stochastically_dominates((many[0] + 1e-3, many[1]), many)


@pytest.mark.parametrize(
    ("utility", "d", "least"),
    [
        *((metrics.PMean(p), 3, 0) for p in (-4, -1, 0, 0.5, 1)),
        *((metrics.Nash(), d, 0) for d in (1, 2, 4)),
        (metrics.Egalitarian(), 3, -1),
        *((metrics.GeneralisedGini(w), 3, -1) for w in (None, [5, 5, 0], [1, 1, 1], [3, 0, 0])),
        (metrics.FishwoodMeals(), 2, -9),
    ],
)
def test_no_return_lies_above_a_utilitys_planes(utility, d, least):
    rng = np.random.default_rng(0)
    x = rng.uniform(least, 9, (5000, d))
    for slopes in [np.ones(d), *np.exp(rng.normal(size=(30, d)))]:
        assert (utility(x) <= x @ plane_above(utility, slopes) + 1e-9).all()
