import numpy as np
import pytest

import morl
from morl.core.network_policy import NetworkPolicy
from morl.core.policy import policy_from_arrays
from morl.evaluation.adapters import PolicyAdapter

INSTANCE = morl.instance_from_dict({"domain": "traveller", "horizon": 30, "gamma": 0.9})


def random_network(seed, hidden=3):
    blank = NetworkPolicy.blank(INSTANCE.simulator, hidden)
    return blank.with_weights(np.random.default_rng(seed).normal(size=len(blank.weights)))


def test_outputs_follow_the_documented_layout():
    weights = np.random.default_rng(0).normal(size=2 * 4 + 2 * 6)
    policy = NetworkPolicy(weights, [1, 2, 3], [0.5, 1, 2], [-9, -0.1], [9, 0.1], hidden=2)
    observation = np.array([0.3, 2.5, 2.8])
    inputs = np.append(1, (observation - [1, 2, 3]) * [0.5, 1, 2])
    units = np.append(inputs, np.tanh(weights[:8].reshape(2, 4) @ inputs))
    expected = (weights[8:].reshape(2, 6) @ units).clip([-9, -0.1], [9, 0.1])
    assert policy.start()(observation) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_compiled_stored_and_plain_play_agree(seed):
    policy = random_network(seed)
    stored = policy_from_arrays(policy.kind, policy.to_arrays())
    plain = morl.evaluate(INSTANCE, PolicyAdapter(policy.start()), episodes=2).value
    assert morl.evaluate(INSTANCE, stored, episodes=2).value == pytest.approx(plain)


def test_a_network_of_another_shape_is_refused():
    size = INSTANCE.simulator.observation_size
    for inputs, outputs, discrete, complaint in (
        (size + 1, 4, True, f"reads {size + 1} numbers"),
        (size, 9, True, "one of 9 actions"),
        (size, 4, False, "actions of 4 numbers"),
    ):
        arrays = [np.zeros(n) for n in ((inputs + 1) * outputs, inputs, inputs, outputs, outputs)]
        with pytest.raises(morl.InputError, match=complaint):
            morl.evaluate(INSTANCE, NetworkPolicy(*arrays, discrete=discrete))
    with pytest.raises(morl.InputError, match="finite weights"):
        random_network(0).with_weights([1.0])
