import copy

import gymnasium
import numpy as np
import pytest

import morl

pytestmark = pytest.mark.slow

SLIPPERY = {"domain": "traveller", "failure": 0.3, "horizon": 5}
SOURCES = [
    SLIPPERY,
    {**SLIPPERY, "continuous": True},
    {"domain": "breakable-bottles", "horizon": 5},
    {"domain": "gdl", "horizon": 5},
]


@pytest.fixture
def torch(peer):
    return peer("torch")


def leaves(value):
    if isinstance(value, dict | tuple):
        members = value.values() if isinstance(value, dict) else value
        return [leaf for each in members for leaf in leaves(each)]
    return [value]


@pytest.mark.parametrize("source", SOURCES)
def test_tensors_hold_what_numpys_arrays_do(torch, source):
    ours, plain = (morl.make_vector_env(source, 3, device=each) for each in ("cpu", None))
    assert (ours.reward_space, ours.instances) == (plain.reward_space, plain.instances)
    plain.action_space.seed(0)
    pairs = [(ours.reset(seed=1), plain.reset(seed=1))]
    ours = copy.deepcopy(ours)
    for _ in range(12):
        actions = torch.tensor(plain.action_space.sample())
        actions.requires_grad_(actions.is_floating_point())
        pairs.append((ours.step(actions), plain.step(actions.detach().numpy())))
    for tensors, arrays in pairs:
        for tensor, array in zip(leaves(tensors), leaves(arrays), strict=True):
            np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


def test_nothing_is_copied_on_the_processor(torch, monkeypatch):
    envs = morl.make_vector_env(SLIPPERY, 3, device="cpu")
    envs.reset(seed=0)
    arrays, step = [], envs.unwrapped.step

    def watched(actions):
        arrays.extend([actions, *(outcome := step(actions))[:4]])
        return outcome

    monkeypatch.setattr(envs.unwrapped, "step", watched)
    actions = torch.tensor([0, 1, 2])
    tensors = [actions, *envs.step(actions)[:4]]
    assert [each.data_ptr() for each in tensors] == [each.ctypes.data for each in arrays]


@pytest.mark.parametrize("source", [SOURCES[0], SOURCES[2]])
def test_final_observations_are_one_batch(torch, source):
    ours = morl.make_vector_env(source, 40, device="cpu", autoreset_mode="SameStep", horizon=9)
    waiting = morl.make_vector_env(source, 40, device="cpu", autoreset_mode="Disabled", horizon=9)
    ours.reset(seed=0), waiting.reset(seed=0), ours.action_space.seed(0)
    for _ in range(20):
        actions = ours.action_space.sample() % 2
        info = ours.step(actions)[4]
        seen, _, terminated, truncated, _ = waiting.step(actions)
        if (ended := terminated | truncated).any():
            for final, last in zip(leaves(info["final_obs"]), leaves(seen), strict=True):
                assert torch.equal(final[ended], last[ended]) and not final[~ended].any()
            waiting.reset(options={"reset_mask": ended})


def test_everything_moves_to_another_device(torch):
    envs = gymnasium.make_vec("morl/GDL-v0", 2, device="meta", autoreset_mode="SameStep", horizon=1)
    outcome = envs.reset(seed=0), envs.step(torch.tensor([0, 1]))
    assert {"final_obs", "action_mask"} <= outcome[1][4].keys()
    assert {each.device.type for each in leaves(outcome)} == {"meta"}


@pytest.mark.parametrize("device", ["gpu", "cuda:99", 1.5])
def test_a_device_that_is_not_there_is_named(torch, device):
    with pytest.raises(morl.InputError, match=f"cannot use the device {device!r}"):
        morl.make_vector_env(SLIPPERY, 2, device=device)
