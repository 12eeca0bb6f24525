import pytest

import morl
from morl.benchmarks import CollectingTraveller

FIELD = {"n_resources": 4, "amounts": (0.2, 3), "actions": "tiny", "failure": 0.3, "horizon": 6}


def loss_of_the_best_mean(instance):
    def least(returns):
        return returns[:, 1:].min(axis=1)

    spread = morl.return_distribution(instance, morl.optimal_policy(instance, least, "ser").policy)
    best = morl.optimal_policy(instance, least, "esr").utility
    return best and 1 - spread.probabilities @ least(spread.returns) / best


def test_a_family_selects_instances_on_which_the_criteria_part():
    plain, chosen = (
        CollectingTraveller(**FIELD, min_criterion_gap=gap).sample(4, seed=0) for gap in (0, 0.2)
    )
    assert min(map(loss_of_the_best_mean, plain)) < 0.2 <= min(map(loss_of_the_best_mean, chosen))


@pytest.mark.parametrize("change", [{"failure": 0}, {"n_types": 1}, {"amount_noise": 0.1}])
def test_a_gap_that_cannot_be_found_is_refused_at_once(change):
    with pytest.raises(morl.InputError, match=r"min_criterion_gap=0\.2 needs"):
        CollectingTraveller(**{**FIELD, **change}, min_criterion_gap=0.2)
