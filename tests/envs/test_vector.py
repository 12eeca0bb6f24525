import copy

import gymnasium
import numpy as np
import pytest
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

import morl
from morl.benchmarks import CollectingTraveller

FAMILY = CollectingTraveller(n_resources=3, failure=0.3, amount_noise=0.5, horizon=9)


def assert_alike(ours, theirs):
    theirs.action_space.seed(0)
    np.testing.assert_array_equal(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    for _ in range(60):
        actions = theirs.action_space.sample()
        for one, other in zip(ours.step(actions)[:4], theirs.step(actions)[:4], strict=True):
            np.testing.assert_allclose(one, other, rtol=1e-6)


@pytest.mark.parametrize("continuous", [False, True])
def test_a_batch_of_instances_matches_mo_gymnasiums_vector_of_single_ones(continuous):
    instances = FAMILY.replace(continuous=continuous).sample(5)
    theirs = MOSyncVectorEnv([lambda each=each: morl.make_env(each) for each in instances])
    assert_alike(morl.make_vector_env(instances), theirs)


def test_a_family_matches_too():
    theirs = MOSyncVectorEnv([lambda: morl.make_env(FAMILY)] * 3)
    assert_alike(morl.make_vector_env(FAMILY, 3), theirs)


def test_a_copy_matches_its_original():
    envs = morl.make_vector_env(FAMILY.sample(2), 4)
    envs.reset(seed=0)
    assert_alike(copy.deepcopy(envs), envs)


def test_the_step_after_the_end_resets_and_pays_nothing():
    envs = gymnasium.make_vec("morl/CollectingTraveller-v0", 2, width=4, height=1, resources=[])
    envs.reset(seed=0)
    steps = [envs.step([1, 1]) for _ in range(7)]
    assert [step[1][0, 0] for step in steps] == [-1, -1, -1, 0, -1, -1, -1]
    assert [step[0][0, 0] for step in steps] == [1, 2, 3, 0, 1, 2, 3]


@pytest.mark.parametrize("actions", [[0, 4], [-1, 0], [0.0, 1.0], [0], [[0], [1, 2]]])
def test_bad_actions_change_nothing(actions):
    envs = morl.make_vector_env({"domain": "traveller"}, 2)
    envs.reset(seed=0)
    with pytest.raises(morl.InputError, match="action"):
        envs.step(actions)
    assert envs.step(np.array([1, 9, 0, 9])[::2])[0][:, :2].tolist() == [[1, 0], [0, 1]]


def test_instances_with_other_spaces_are_refused():
    with pytest.raises(morl.InputError, match="observation spaces differ"):
        morl.make_vector_env([{"domain": "traveller"}, {"domain": "traveller", "width": 9}])
