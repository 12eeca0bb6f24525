import itertools

import gymnasium
import numpy as np
import pytest

import morl
from morl import metrics
from morl.benchmarks import CollectingTraveller
from morl.envs.foreign import GymnasiumInstance
from morl.evaluation import reachable
from morl.metrics.regret import spread_weights

WEIGHTS = spread_weights(7, 3)


def traveller(**keys):
    return CollectingTraveller(amounts=(0.5, 5), gamma=0.95, **{"horizon": 12, **keys}).instance(3)


def scattered(seed=0):
    """Acts by a fixed random function of all that it is given, mostly toward the goal."""
    matrix = np.random.default_rng(seed).normal(size=(7, 4))
    bias = np.array([1, 1, 0, 0])
    return lambda seen, weights: (np.sin(np.c_[seen, 9 * weights] @ matrix) + bias).argmax(1)


@pytest.mark.parametrize(
    "keys",
    [{}, {"failure": 0.3}, {"failure": 0.3, "horizon": None}, {"horizon": 1}, {"amount_noise": 1}],
)
def test_values_are_those_of_each_weight_s_table(keys):
    instance, act = traveller(**keys), scattered()
    found = morl.evaluate_conditioned(instance, morl.Conditioned(act), WEIGHTS)
    tables = [morl.tabulate(instance, lambda o, w=w: act(o[None], w[None])[0]) for w in WEIGHTS]
    assert found.exact and not found.standard_errors.any()
    assert found.values == pytest.approx(
        np.array([morl.evaluate(instance, t).value for t in tables])
    )
    assert len(np.unique(found.values, axis=0)) > 1 or instance.horizon == 1


def test_it_calls_once_a_step_and_needs_no_model():
    instance = CollectingTraveller(width=30, height=30, n_resources=40, failure=0.1, horizon=6)
    calls = []

    def up(observations, weights):
        calls.append(len(weights))
        return np.zeros(len(weights), dtype=int)

    found = morl.evaluate_conditioned(instance.instance(0), up)
    assert found.exact and found.values.shape == (100, 3) and len(calls) <= 6 + 2
    assert found.values[:, 0] == pytest.approx(-6)


def test_rollouts_are_those_of_evaluate(monkeypatch):
    instance, agent = traveller(failure=0.3), morl.Conditioned(scattered())
    exact = morl.evaluate_conditioned(instance, agent, WEIGHTS)
    monkeypatch.setattr(reachable, "MAX_PAIRS", 10)
    found = morl.evaluate_conditioned(instance, agent, WEIGHTS, episodes=400, seed=5)
    assert not found.exact and found.episodes == 400
    assert (abs(found.values - exact.values) <= 4 * found.standard_errors + 0.02).all()
    plain = lambda o: agent.act(o[None], WEIGHTS[2:3])[0]  # noqa: E731
    one = morl.evaluate(instance, plain, episodes=400, seed=5)
    assert found.values[2] == pytest.approx(one.value)
    assert found.standard_errors[2] == pytest.approx(one.standard_error)


def test_continuous_actions_on_a_deterministic_field_are_exact():
    instance = CollectingTraveller(continuous=True, n_resources=1, n_types=1).instance(0)
    found = morl.evaluate_conditioned(instance, lambda o, w: w[:, [0, 0]] / 2, [[1, 0], [0, 1]])
    assert found.exact
    assert found.values[1, 0] == -instance.horizon
    assert -6 <= found.values[0, 0] <= -4


class OneWayOpen(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return 0, {"action_mask": np.array([0, 1])}

    def step(self, action):
        return 0, np.eye(2)[action], False, False, self.reset()[1]


def test_a_mask_is_told_and_kept(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("OneWayOpen-v0", OneWayOpen)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    instance = GymnasiumInstance(env_id=spec.id, gamma=0.5, horizon=3)
    found = morl.evaluate_conditioned(instance, lambda o, w, mask: mask.argmax(axis=1), 3)
    assert found.values.tolist() == [[0, 1.75]] * 3
    with pytest.raises(morl.InputError, match=r"illegal action 0.*allows \[1\]"):
        morl.evaluate_conditioned(instance, lambda o, w: w.argmax(axis=1), 3)


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda o, w: (RNG.random(len(w)) < 0.02).astype(int), "at random"),
        (lambda o, w: np.random.default_rng(0).integers(2, size=len(w)), "at random"),
        (lambda o, w: 0, "an action for each of"),
        (lambda o, w: (np.zeros(len(w), int), None), "an action for each of"),
        (lambda o, w: np.zeros((len(w), 4)), r"shape \(7,\), not \(7, 4\)"),
        (lambda o, w: np.full(len(w), 4), "action 4 is outside"),
        (lambda o, w: np.full(len(w), 0.5), "action 0.5 is outside"),
    ],
)
def test_a_broken_promise_is_named(act, message):
    with pytest.raises(morl.InputError, match=message):
        morl.evaluate_conditioned(traveller(), morl.Conditioned(act), WEIGHTS)


@pytest.mark.parametrize("exploring", [3, 50])
def test_one_exploring_step_of_a_long_episode_is_noticed(exploring):
    keys = {"height": 99, "horizon": 60, "resources": [{"x": 1, "y": 55, "type": 0}]}
    tall, calls = morl.instance_from_dict({"domain": "traveller", **keys}), itertools.count()

    def act(seen, weights):
        return np.full(len(seen), int(next(calls) == exploring))

    with pytest.raises(morl.InputError, match="at random"):
        morl.evaluate_conditioned(tall, act)


def test_a_tie_that_the_size_of_the_batch_breaks_is_not_chance():
    def act(seen, weights):
        tied = (seen[:, :2] == 0).all(axis=1)
        return np.where(tied, len(seen) > 1, seen[:, 0] < 3).astype(int)

    found = morl.evaluate_conditioned(traveller(), act, 1)
    assert found.exact and found.values[0, 0] == pytest.approx(-sum(0.95**t for t in range(6)))


def test_weights_must_fit():
    with pytest.raises(morl.InputError, match="2 columns but the problem has 3"):
        morl.evaluate_conditioned(traveller(), scattered(), [[0.5, 0.5]])


@pytest.mark.slow
def test_a_pytorch_module_is_an_agent(peer):
    torch = peer("torch")

    class Greedy(torch.nn.Linear):
        def forward(self, observations, weights):
            return super().forward(torch.cat([observations, weights], 1)).argmax(1)

    torch.manual_seed(1)
    net, instance = Greedy(7, 4), traveller(failure=0.2)
    matrix, bias = (each.detach().numpy() for each in (net.weight, net.bias))
    plain = morl.evaluate_conditioned(
        instance, lambda o, w: (np.c_[o, w] @ matrix.T + bias).argmax(1)
    )
    assert morl.evaluate_conditioned(instance, net).values == pytest.approx(plain.values)
    field = CollectingTraveller(continuous=True, horizon=9).instance(0)
    with pytest.raises(morl.InputError, match="an action for each of"):
        morl.evaluate_conditioned(instance, lambda o, w: net.weight[:1].expand(len(w), 7).max(1))
    step = torch.full((2,), 0.5, requires_grad=True, dtype=torch.bfloat16)
    assert morl.evaluate_conditioned(field, lambda o, w: step.expand(len(w), 2)).values.max() > -9


def test_regret_sees_what_eum_hides():
    front, weights = np.array([[4.0, 0], [0, 4]]), spread_weights(1001, 2)
    swapped = front[(weights[:, 0] > 0.5).astype(int)]
    assert metrics.expected_utility(swapped) == pytest.approx(metrics.expected_utility(front))
    assert metrics.preference_regret(swapped, front, weights=weights) == pytest.approx(2, abs=0.01)
    with pytest.raises(morl.InputError, match="each row of values needs"):
        metrics.preference_regret(swapped, front, weights=weights[:5])


@pytest.mark.parametrize("d", [3, 4, 6, 12])
def test_default_weights_stand_for_the_uniform_prior(d):
    weights = spread_weights(100, d)
    assert weights.min() > 0 and weights.sum(axis=1) == pytest.approx(1)
    assert weights.mean(axis=0) == pytest.approx(1 / d, abs=0.02)
    largest = sum(1 / k for k in range(1, d + 1)) / d
    assert weights.max(axis=1).mean() == pytest.approx(largest, abs=0.02)


def test_a_function_of_the_wrong_form_is_named():
    with pytest.raises(morl.InputError, match=r"act\(observations, weights\).*not act\(seen\)"):
        morl.Conditioned(lambda seen: 0)
    with pytest.raises(morl.InputError, match="accrued, steps"):
        morl.ReturnAware(scattered())
    with pytest.raises(morl.InputError, match=r"also takes weights is morl\.Conditioned"):
        morl.solve(traveller(), lambda env, steps, seed: scattered())
    agent = morl.Conditioned(scattered())
    with pytest.raises(morl.InputError, match="give `preference=`"):
        morl.evaluate(traveller(failure=0.1), agent)
    with pytest.raises(morl.InputError, match="must hold 3 numbers"):
        morl.evaluate(traveller(), agent.at([0.5, 0.5]))
    with pytest.raises(morl.InputError, match="must not be negative"):
        metrics.preference_regret([[0, 1]], [[0, 1]], weights=[[2, -1]])


def test_one_lucky_episode_is_not_called_exact():
    rng = np.random.default_rng(0)
    wandering = morl.ReturnAware(lambda seen, accrued, steps: rng.integers(4, size=len(seen)))
    assert not morl.evaluate(traveller(), wandering).exact
    assert morl.evaluate(traveller(), morl.Conditioned(scattered()).at(WEIGHTS[0])).exact
