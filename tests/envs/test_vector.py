import copy
import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from mo_gymnasium.wrappers.vector import MOSyncVectorEnv

import morl
from morl.benchmarks import CollectingTraveller
from morl.core.solver import Task
from morl.core.world import EPISODES, FINISHED
from morl.envs.tasks import BudgetSpent, task_environment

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


def assert_same_nested(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, tuple | list) or np.asarray(theirs).dtype == object:
        if theirs is None:
            assert ours is None
        else:
            for one, other in zip(ours, theirs, strict=True):
                assert_same_nested(one, other)
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


class RewardInInfo(gymnasium.Wrapper):
    """Gymnasium's own vector environment has all three modes, but only scalar rewards."""

    def step(self, action):
        observation, self.paid, *rest = super().step(action)
        return observation, 0.0, *rest


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.DISABLED])
@pytest.mark.parametrize(
    "source",
    [
        FAMILY.replace(observability="partial", miss_probability=0.3, width=2, height=2),
        {"domain": "breakable-bottles", "horizon": 7},
        {"domain": "gdl", "horizon": 7},
    ],
    ids=["noisy family", "dictionaries", "masks"],
)
def test_the_other_autoreset_modes_match_gymnasiums(mode, source):
    ours = morl.make_vector_env(source, 4, autoreset_mode=mode)
    makers = [lambda: RewardInInfo(morl.make_env(source))] * 4
    theirs = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] == mode
    assert_same_nested(ours.reset(seed=2), theirs.reset(seed=2))
    theirs.action_space.seed(0)
    episodes = 0
    for number in range(40):
        actions = theirs.action_space.sample()
        seen, _, terminated, truncated, info = theirs.step(actions)
        paid = np.array([env.paid for env in theirs.envs])
        assert_same_nested(ours.step(actions), (seen, paid, terminated, truncated, info))
        episodes += (ended := terminated | truncated).sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            seed = number if number % 2 else None
            again = [
                envs.reset(seed=seed, options={"reset_mask": ended}) for envs in (ours, theirs)
            ]
            assert_same_nested(again[0][0], again[1][0])
            for slot in np.flatnonzero(again[1][1].get("_action_mask", [])):
                assert_same_nested(*(info["action_mask"][slot] for _, info in again))
    assert episodes > 8


def test_make_vec_takes_a_mode_and_leaves_others_theirs():
    keys = {"width": 3, "height": 1, "resources": []}
    envs = gymnasium.make_vec("morl/CollectingTraveller-v0", 2, autoreset_mode="SameStep", **keys)
    envs.reset(seed=0)
    steps = [envs.step([1, 3]) for _ in range(4)]
    assert [step[0][0, 0] for step in steps] == [1, 0, 1, 0]
    assert steps[3][4]["final_obs"][0][0] == 2 and steps[3][4]["final_obs"][1] is None
    assert morl.make_vector_env(FAMILY).metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP


def test_misuse_of_the_modes_is_named():
    with pytest.raises(morl.InputError, match="did you mean 'SameStep'"):
        morl.make_vector_env(FAMILY, autoreset_mode="same_step")
    with pytest.raises(morl.InputError, match="needs autoreset_mode='Disabled'"):
        morl.make_vector_env(FAMILY).reset(options={"reset_mask": [True]})
    envs = morl.make_vector_env(FAMILY, 2, autoreset_mode="Disabled", horizon=1)
    with pytest.raises(morl.InputError, match="first reset"):
        envs.reset(options={"reset_mask": [True, False]})
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(morl.InputError, match="2 booleans"):
        envs.reset(options={"reset_mask": [0, 1]})
    envs.reset(options={"reset_mask": [False, False]})
    envs.reset(options={"reset_mask": [True, False]})
    with pytest.raises(gymnasium.error.ResetNeeded, match="environment 1 ended"):
        envs.step([0, 0])


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_solvers_budget_and_returns_are_counted_in_every_mode(mode):
    keys = {"domain": "traveller", "width": 9, "horizon": 3, "gamma": 0.5}
    task = Task(morl.instance_from_dict(keys), [12], 0)
    envs = morl.make_vector_env(task_environment(task), 2, autoreset_mode=mode)
    envs.reset()
    with pytest.raises(BudgetSpent):
        for _ in range(20):
            if envs.step([3, 3])[3].all() and mode == AutoresetMode.DISABLED:
                envs.reset(options={"reset_mask": [True, True]})
    assert (task.steps, task.world.counters[EPISODES]) == (12, 4)
    assert task.world.totals[FINISHED, 0] == 4 * -1.75


def with_simulator(keys, **changes):
    instance = morl.instance_from_dict(keys)
    vars(instance)["simulator"] = dataclasses.replace(instance.simulator, **changes)
    return instance


def test_a_list_has_masks_if_any_instance_does():
    game = {"domain": "gdl"}
    mixed = morl.make_vector_env([with_simulator(game, masked=False), game])
    masks = mixed.reset(seed=0)[1]["action_mask"]
    assert (masks[1] == morl.make_env(game).reset(seed=1)[1]["action_mask"]).all()


def test_states_of_another_type_are_refused():
    keys = {"domain": "traveller"}
    with pytest.raises(morl.InputError, match="another type"):
        morl.make_vector_env([keys, with_simulator(keys, state_dtype=np.float64)])
