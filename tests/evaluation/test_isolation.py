"""A user's code is held to its promises, and its networks are left as they were."""

import copy
import functools
import random
import types

import numpy as np
import pytest

import morl
from morl import extend

WOOD = {"domain": "fishwood", "horizon": 20}
FIELD = {"domain": "traveller", "horizon": 8}
SLIPPERY = {**FIELD, "failure": 0.2}
WEIGHTS = [0.2, 0.3, 0.5]
NETWORK = None


def test_an_agent_that_draws_is_estimated_at_one_weight():
    rng = np.random.default_rng(0)
    agent = morl.Conditioned(lambda seen, weights: rng.integers(2, size=len(seen)))
    found = morl.evaluate(WOOD, agent.at([0.5, 0.5]), episodes=400)
    # It starts in the wood, and is then in either place half of the time.
    assert not found.exact
    assert (abs(found.value - [19 * 0.05, 0.9 + 19 * 0.45]) < 4 * found.standard_error).all()
    assert not morl.return_distribution(WOOD, agent.at([0.5, 0.5]), episodes=5).exact


def test_chance_from_a_generator_that_cannot_be_watched_is_noticed():
    seeds = iter(range(10**6))

    def act(seen, weights=None):
        return np.random.default_rng(next(seeds)).integers(2, size=len(seen))

    assert not morl.evaluate(WOOD, morl.Conditioned(act), preference=[1, 0], episodes=5).exact
    with pytest.raises(morl.UnsupportedError, match="at random"):
        morl.tabulate(WOOD, extend.batched(act))


@pytest.mark.parametrize("instance", [FIELD, SLIPPERY])
@pytest.mark.parametrize("draw", [np.random.default_rng(0).random, random.random])
def test_rare_exploration_is_not_exact(instance, draw):
    def act(seen, *_):
        return np.full(len(seen), int(draw() > 1e-12))

    class Promising(extend.Policy):
        deterministic = memoryless = True

        def start(self, seed=None):
            return lambda seen: act([seen])[0]

    for policy in morl.Conditioned(act).at(WEIGHTS), morl.ReturnAware(act), Promising():
        assert not morl.evaluate(instance, policy, episodes=5).exact
        assert not morl.return_distribution(instance, policy, episodes=5).exact
    assert not morl.evaluate_conditioned(instance, morl.Conditioned(act), 3, episodes=5).exact


def test_a_generator_that_is_reached_but_not_used_leaves_a_value_exact():
    learner = types.SimpleNamespace(move=1, rng=np.random.default_rng(0), other=random.Random(0))
    agent = morl.Conditioned(lambda seen, weights: np.full(len(seen), learner.move))
    assert morl.evaluate(SLIPPERY, agent.at(WEIGHTS)).exact
    assert morl.evaluate_conditioned(SLIPPERY, agent, 3).exact


@pytest.fixture
def torch(peer):
    return peer("torch")


def network(torch):
    class Greedy(torch.nn.Sequential):
        def forward(self, seen, weights=None, steps=None):
            rows = torch.as_tensor(seen, dtype=torch.float32).reshape(-1, 4)
            self.last_scores = super().forward(rows)
            return self.last_scores.argmax(1).numpy()

    torch.manual_seed(3)
    layers = (
        torch.nn.Linear(4, 8),
        torch.nn.BatchNorm1d(8),
        torch.nn.Dropout(),
        torch.nn.Linear(8, 2),
    )
    return Greedy(*layers)


def by_global(seen):
    return NETWORK(seen)


FORMS = {
    "bare": lambda net: net,
    "conditioned": lambda net: morl.Conditioned(net).at(WEIGHTS),
    "return-aware": morl.ReturnAware,
    "batched": extend.batched,
    "partial": lambda net: functools.partial(net, weights=None),
    "method": lambda net: net.forward,
    "closure": lambda net: lambda seen: net(seen),
    "attribute": lambda net: types.SimpleNamespace(start=lambda seed, nets=({0: net},): nets[0][0]),
    "global": lambda net: lambda seen: by_global(seen),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_a_network_is_evaluated_in_eval_mode_and_left_as_it_was(torch, form, monkeypatch):
    net = network(torch)
    net[0].eval()
    monkeypatch.setitem(globals(), "NETWORK", net)
    frozen, before = copy.deepcopy(net).eval(), copy.deepcopy(net.state_dict())
    found = morl.evaluate(SLIPPERY, FORMS[form](net), episodes=10)
    table = morl.tabulate(SLIPPERY, frozen)
    expected = morl.evaluate(SLIPPERY, table if found.exact else table.start(), episodes=10)
    assert found.exact == (form in ("conditioned", "return-aware"))
    assert found.value == pytest.approx(expected.value)
    assert [each.training for each in net.modules()] == [True, False, True, True, True]
    assert all(torch.equal(before[key], each) for key, each in net.state_dict().items())
    assert not hasattr(net, "last_scores")


@pytest.mark.slow
def test_a_recurrent_network_is_refused_unless_each_episode_resets_it(torch):
    class Recurrent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.cell, self.hidden = torch.nn.GRUCell(4, 2), None

        def forward(self, seen, weights=None):
            rows = torch.as_tensor(seen, dtype=torch.float32).reshape(-1, 4)
            self.hidden = self.cell(rows, self.hidden)
            return self.hidden.argmax(1).numpy()

    class Episodic:
        def start(self, seed=None):
            net.hidden = None
            return net

    torch.manual_seed(0)
    net, hidden = Recurrent(), None

    def in_closure(seen, weights):
        nonlocal hidden
        hidden = net.cell(torch.ones(1, 4), hidden)
        return np.zeros(len(seen), dtype=int)

    for policy in net, extend.batched(net), morl.Conditioned(net).at(WEIGHTS):
        with pytest.raises(morl.InputError, match="has memory"):
            morl.evaluate(SLIPPERY, policy, episodes=10)
    for agent in net, in_closure:
        with pytest.raises(morl.InputError, match="has memory"):
            morl.evaluate_conditioned(FIELD, morl.Conditioned(agent), 1)
    assert net.hidden is None
    net.hidden = in_training = torch.ones(1, 2)
    found = morl.solve(FIELD, lambda env, steps, seed: Episodic())
    assert not found.standard_errors.any() and net.hidden is in_training
