import numpy as np
import pytest

from morl.core.solutions import Reference, SolutionSet
from morl.scoring.gaps import set_scores
from morl.scoring.scorer import Scorer
from morl.scoring.scores import Scores


def test_the_gap_s_interval_covers_the_truth_and_cancels_what_seeds_share():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        skill = 10 * rng.normal(size=5)
        seen, unseen = (skill + rng.normal(mean, size=(30, 1)) for mean in (0, 2))
        _, (mean, gap) = set_scores([seen, unseen])
        covered += gap.low <= 2 <= gap.high
        assert gap.value == pytest.approx(unseen.mean() - seen.mean())
        assert gap.high - gap.low < 1.5 < mean.high - mean.low
    assert 88 <= covered < 100


def scores(values, front):
    reference = Reference(np.array(front, dtype=float), "exact", 0)
    return Scores(SolutionSet(np.array(values, dtype=float)), Scorer.against(reference))


def test_teoh_s_ratios():
    found = scores([[2, 20], [0, 40]], [[0, 40], [3, 30], [4, 0]])
    assert found.nhgr == pytest.approx((0.5 * 0.5) / (0.75 * 0.75))
    assert scores([[1, 1]], [[0, 4], [4, 0]]).eugr == pytest.approx(1 / 3)
    assert scores([[1, 1]], [[0, 4], [4, 0]]).nhgr is None
    assert scores([[-8, -8]], [[-1, -4], [-4, -1]]).eugr is None
