"""A run's score depends on that run and its reference, and not on the runs beside it."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from morl import metrics
from morl.core.solutions import Reference
from morl.fronts import read_fronts
from morl.results.records import BenchmarkRecord
from morl.scoring.columns import COLUMNS
from morl.scoring.runs import lasting_scores
from morl.scoring.sets import score_fronts
from tests.scoring.test_scores import FRONT, HULL, instance, run, score


def drawn(seed, d):
    """A front, some sets, and one that is far worse and far better."""
    rng = np.random.default_rng(seed)
    front = metrics.pareto_front(rng.random((12, d)))
    sets = [rng.dirichlet(np.ones(d), size) ** 0.7 - 0.1 for size in (1, 3, 7, 30)]
    return front, sets, rng.normal(0, 50, (9, d))


def known(d, **fronts):
    return dataclasses.replace(instance(**fronts), objectives=tuple("wxyz")[:d])


@pytest.mark.parametrize("kind", ["pareto", "convex"])
@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_one_more_run_changes_no_other(d, kind):
    front, sets, wild = drawn(d, d)
    on = known(d, **{kind: front if kind == "pareto" else metrics.convex_coverage_set(front)})
    runs = [run(each[:1], each, seed=seed, d=d) for seed, each in enumerate(sets)]
    before = score([on], runs).rows
    after = score([on], [run(wild, solver="wild", d=d), *runs]).rows[1:].reset_index(drop=True)
    if kind == "convex" and d > 1:  # the Pareto reference is then the union
        moved = [each.name for each in COLUMNS if each.needs == "reference"]
        before, after = (each.drop(columns=moved, errors="ignore") for each in (before, after))
    pd.testing.assert_frame_equal(before, after, check_exact=True)
    lasting = lasting_scores(BenchmarkRecord("b", {}, ()), [on])([runs[-1].checkpoints[-1]])
    assert {"mul", "normalised_eum", "hypervolume"} < lasting.keys()
    assert lasting == {name: float(after[name].iloc[-1]) for name in lasting}


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize("d", [2, 3, 4])
def test_one_more_file_changes_no_other(tmp_path, d, normalise):
    front, sets, wild = drawn(d, d)
    paths = [tmp_path / f"{name}.npy" for name in "abcde"]
    for path, points in zip(paths, [*sets, wild], strict=True):
        np.save(path, points)
    before, after = (
        score_fronts(read_fronts(each), Reference(front, "declared"), normalise=normalise)
        for each in (paths[:-1], paths)
    )
    assert before.rows == after.rows[:-1]
    assert before.ref_point == pytest.approx(front.min(axis=0) - 0.1 * np.ptp(front, axis=0))
    if not normalise:
        rows = score([known(d, pareto=front)], [run(each, d=d) for each in sets]).rows
        assert rows.hypervolume.tolist() == [row["hypervolume"] for row in before.rows]


@pytest.mark.parametrize(("random_value", "scale"), [(-30.0, 40), (None, 10), (10.0, 10)])
@pytest.mark.parametrize("fronts", [{"convex": [[10]]}, {}])
def test_a_bad_solver_does_not_move_a_scalar_scale(fronts, random_value, scale):
    on = dataclasses.replace(instance(d=1, **fronts), random_value=random_value)
    runs = [run([value], seed=seed, d=1) for seed, value in enumerate([10, 6, -500])]
    for rows in score([on], runs[:2]).rows, score([on], runs).rows:
        assert rows.normalised_eum[:2].tolist() == [1, 1 - 4 / scale]


def test_passing_a_convex_reference_is_flagged_beside_a_union():
    rows = score([instance(convex=HULL)], [run([[6, 6]]), run(FRONT, seed=1)]).rows
    assert rows.beats_reference.tolist() == [True, False]


def test_regrets_are_at_weights_that_sum_to_one_and_the_weights_are_named():
    def asked(weights, values):
        made = run(values)
        at = dataclasses.replace(made.checkpoints[0], weights=np.array(weights, dtype=float))
        return dataclasses.replace(made, checkpoints=(at,))

    runs = [
        asked([[0.75, 0.25], [0, 1]], [[4, 4], [0, 10]]),
        asked([[0, 7], [30, 10]], [[0, 10], [4, 4]]),
        asked([[0.5, 0.5], [0, 1]], [[4, 4], [0, 10]]),
        run(HULL),
    ]
    rows = score([instance(pareto=FRONT)], runs).rows
    assert rows.preference_regret[:3].tolist() == [1.75, 1.75, 0.5]
    assert rows.weights[0] == rows.weights[1] != rows.weights[2] != rows.weights[3] == ""
