import copy
import gc
import pickle

import gymnasium
import mo_gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import morl
from morl.benchmarks import CollectingTraveller

ID = "morl/CollectingTraveller-v0"
UP, RIGHT, DOWN = 0, 1, 2
CORRIDOR = {
    "domain": "traveller",
    "width": 4,
    "height": 1,
    "resources": [{"x": 3, "y": 0, "type": 0, "reward": 8}],
}


@pytest.mark.filterwarnings("ignore:.*reward returned by")
def test_gymnasiums_checker_accepts_it():
    env = gymnasium.make(ID, render_mode="rgb_array", failure=0.2)
    check_env(env.unwrapped)
    assert env.reset(seed=0)[0] in env.observation_space


def test_rewards_are_fresh_arrays_and_never_discounted():
    env = morl.make_env(CORRIDOR, gamma=0.5)
    for _ in range(2):
        env.reset()
        steps = [env.step(RIGHT) for _ in range(3)]
        assert [step[1].tolist() for step in steps] == [[-1, 0], [-1, 0], [-1, 8]]
        assert [step[0][0] for step in steps] == [1, 2, 3]
        assert [step[2:4] for step in steps] == [(False, False), (False, False), (True, False)]


def test_the_front_follows_mo_gymnasium():
    env = mo_gymnasium.make(ID, instance=CORRIDOR).unwrapped
    assert (env.reward_dim, env.reward_space.shape) == (2, (2,))
    assert np.array(env.pareto_front(0.5)).tolist() == [[-1.75, 2.0]]


def test_a_step_outside_an_episode_is_refused():
    env = morl.make_env(CORRIDOR, horizon=1)
    with pytest.raises(ValueError, match="before the first reset"):
        env.step(UP)
    env.reset()
    assert env.step(UP)[2:4] == (False, True)
    with pytest.raises(gymnasium.error.ResetNeeded, match="after the episode ended"):
        env.step(UP)


@pytest.mark.parametrize("action", [4, -1, 1.0, True, "1", None, [0, 1], 2**70])
def test_an_action_outside_the_space_is_refused(action):
    env = morl.make_env(CORRIDOR)
    env.reset()
    with pytest.raises(morl.InputError, match="from 0 to 3"):
        env.step(action)


@pytest.mark.parametrize("action", [np.int8(1), np.uint64(1), np.array(1), np.array([1])])
def test_numpy_actions_are_taken(action):
    env = morl.make_env(CORRIDOR)
    env.reset()
    assert env.step(action)[0][0] == 1


def test_a_strided_continuous_action_is_read_rightly():
    env = morl.make_env({"domain": "traveller", "continuous": True})
    env.reset()
    env.step([0, 0])
    action = np.array([0.25, 9, 0.5, 9], dtype=np.float32)[::2]
    assert env.step(action)[0][:2].tolist() == [0.25, 0.5]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alone_and_alike(clone):
    env = morl.make_env({"domain": "traveller", "width": 30, "failure": 0.5})
    env.reset(seed=3)
    env.step(RIGHT)
    twin = clone(env)
    expected = [env.step(RIGHT)[0].tolist() for _ in range(10)]
    del env
    gc.collect()
    assert [twin.step(RIGHT)[0].tolist() for _ in range(10)] == expected


def test_assigning_a_state_restores_it():
    env = morl.make_env(CORRIDOR)
    env.reset()
    env.step(RIGHT)
    saved = env.state.tolist()
    env.step(RIGHT)
    env.state = saved
    assert env.step(RIGHT)[0][0] == 2
    with pytest.raises(morl.InputError, match="shape"):
        env.state = [0]


def test_a_family_gives_its_instances_in_turn():
    family = CollectingTraveller(width=6, n_resources=3)
    env, met = morl.make_env(family), []
    for seed in (7, None, None):
        env.reset(seed=seed)
        env.step(DOWN)
        met.append(env.instance)
    assert met == family.sample(3, seed=7)


def test_a_misspelt_keyword_is_named():
    with pytest.raises(ValueError, match="did you mean 'width'"):
        gymnasium.make(ID, widht=3)
