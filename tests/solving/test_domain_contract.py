import itertools
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import morl
from morl.core.registry import DOMAINS, GYMNASIUM_IDS
from morl.errors import ContractError

EXAMPLE = (Path(__file__).resolve().parents[2] / "examples" / "own_domain.py").read_text()


@pytest.mark.parametrize("name", morl.domains())
def test_every_domain_keeps_the_contract(name):
    import gymnasium

    morl.check_domain(name)
    default = morl.instance_from_dict({"domain": name})
    morl.check_domain(default, steps=50)
    env = gymnasium.make(GYMNASIUM_IDS[name], render_mode="rgb_array")
    env.reset(seed=0)
    assert env.unwrapped.instance == default
    assert env.render().std() > 0
    assert getattr(morl.benchmarks, DOMAINS[name].__name__) is DOMAINS[name]


@pytest.mark.parametrize("name", morl.domains())
def test_the_parts_of_a_reward_add_up_to_it(name):
    instance = morl.instance_from_dict({"domain": name})
    whole, parts = morl.make_env(instance), morl.make_env(instance, vector_reward=True)
    weights = instance.reward_weights if instance.is_scalar else np.eye(instance.n_objectives)
    whole.action_space.seed(0)
    info, _ = whole.reset(seed=1)[1], parts.reset(seed=1)
    for _ in range(100):
        action = whole.action_space.sample(info.get("action_mask"))
        _, reward, terminated, truncated, info = whole.step(action)
        assert isinstance(reward, float) == instance.is_scalar
        assert parts.step(action)[1] @ weights == pytest.approx(reward)
        if terminated or truncated:
            break


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("observation[0] = state[0]", "observation[0] = -1", "observation -1 is not in"),
        ("reward[0] = -1.0", "reward[0] = -2.0", "the reward .* is not in"),
        ("else 1.0 - params.slip", "else 1.0", "do not add up to 1"),
        ("deterministic=self.slip == 0", "deterministic=True", "declared deterministic"),
        ("draws.uniform(0, 10)", "next(COUNTER)", "from its `draws` alone"),
        ("if outcome == 0:", "if next(COUNTER) % 7:", "same seed gave another episode"),
        ('("time", "prize")', '("time",)', "2 objectives have the names"),
    ],
)
def test_a_broken_domain_is_caught(monkeypatch, right, wrong, fault):
    assert right in EXAMPLE
    module = types.ModuleType("broken_corridor")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    module.COUNTER = itertools.count()
    # As plain Python, so that nothing has to be compiled.
    exec(EXAMPLE.replace(right, wrong).replace("@extend.kernel", ""), module.__dict__)
    with pytest.raises(ContractError, match=fault):
        for seed in range(10):
            morl.check_domain(module.Corridor(slip=0.5), seed=seed)
