"""What a policy can be told beside the observation."""

import functools
from dataclasses import dataclass

import numpy as np
import pytest

import morl
from morl import extend

FIELD = {"domain": "traveller", "width": 4, "height": 1, "horizon": 9}
FIELD["resources"] = [{"x": 1, "y": 0, "type": 0, "reward": 5}]
SLIPPERY = {"domain": "traveller", "failure": 0.3, "horizon": 40}
GAME = {"domain": "gdl"}
UP, RIGHT, LEFT = 0, 1, 3


def test_the_step_and_the_last_reward_are_told():
    heard = []

    def listen(observation, step, *, reward):
        heard.append((step, reward.tolist()))
        return RIGHT

    assert morl.evaluate(FIELD, listen, episodes=2).value.tolist() == [-3, 5]
    assert heard == [(0, [0, 0]), (1, [-1, 5]), (2, [-1, 0])] * 2


def test_the_mask_is_the_environments():
    masks = []

    def first_legal(observation, mask):
        masks.append(mask)
        return mask.argmax()

    morl.evaluate(GAME, first_legal, episodes=2)
    assert (masks[0] == morl.make_env(GAME).reset(seed=0)[1]["action_mask"]).all()
    assert [mask.sum() for mask in masks[:3]] == [9, 1, 7]  # it waits while the other moves


def test_a_preference_is_given_or_asked_for():
    def dawdle_if_patient(observation, preference):
        return LEFT if preference[0] == 0 else RIGHT

    times = [morl.evaluate(FIELD, dawdle_if_patient, preference=w).value[0] for w in np.eye(2)]
    assert times == [-3, -9]
    fixed = functools.partial(dawdle_if_patient, preference=[0, 1])
    assert morl.evaluate(FIELD, fixed).value[0] == -9
    assert morl.evaluate(FIELD, morl.tabulate(FIELD, dawdle_if_patient, preference=[1, 0])).exact
    with pytest.raises(morl.InputError, match="takes a preference"):
        morl.evaluate(FIELD, dawdle_if_patient)
    with pytest.raises(morl.InputError, match="2 numbers"):
        morl.evaluate(FIELD, dawdle_if_patient, preference=[1, 0, 0])


def test_a_batch_earns_what_single_calls_do_in_one_call_a_step():
    sizes = []

    def many(observations, step, reward, mask, preference):
        sizes.append(len(observations))
        assert mask.shape == (len(step), 4) and preference.shape == reward.shape
        return (step + reward[:, 1].astype(int)) % 2

    def one(observation, step, reward):
        return (step + int(reward[1])) % 2

    batch = morl.evaluate(SLIPPERY, extend.batched(many), preference=[1, 0, 0])
    single = morl.evaluate(SLIPPERY, one)
    assert batch.value.tolist() == single.value.tolist()
    assert sizes[0] == 100 and sizes[-1] < 100 and len(sizes) <= 40
    with pytest.raises(morl.InputError, match="each of 100 rows"):
        morl.evaluate(SLIPPERY, extend.batched(lambda observations: 0))


@dataclass(frozen=True)
class Fussy(extend.Policy):
    deterministic = True

    def start(self, seed=None):
        return lambda observation, reward: RIGHT if reward[1] <= 5 else LEFT


def test_a_policy_that_reads_a_noisy_reward_is_not_called_exact():
    noisy = {**FIELD, "resources": [{"x": 1, "y": 0, "type": 0, "reward": [0, 10]}]}
    found = morl.evaluate(noisy, Fussy(), episodes=1000)
    assert not found.exact and found.value[0] == pytest.approx((-3 - 5) / 2, abs=0.15)
    assert morl.evaluate(FIELD, Fussy()).exact


def test_a_table_covers_missed_sightings():
    foggy = {**FIELD, "observability": "partial", "miss_probability": 0.5}
    foggy["resources"] = [{"x": x, "y": 0, "type": 0, "reward": 1} for x in (1, 2)]
    table = morl.tabulate(foggy, lambda observation: RIGHT)
    assert morl.evaluate(foggy, table).value.tolist() == [-3, 2]

    def wary(observation):
        return RIGHT if observation[2:].any() else UP

    direct, tabled = (morl.evaluate(foggy, each) for each in (wary, morl.tabulate(foggy, wary)))
    assert direct.value.tolist() == tabled.value.tolist() != [-3, 2]
    with pytest.raises(morl.InputError, match="step"):
        morl.tabulate(FIELD, lambda observation, step: 0)


def test_a_subclass_is_judged_by_its_own_start():
    class Contrary(extend.Plan):
        def start(self, seed=None):
            return lambda observation: LEFT

    assert morl.evaluate(FIELD, Contrary([RIGHT])).value.tolist() == [-9, 0]


class Mixture:
    def start(self, seed=None):
        self.action = RIGHT if seed % 2 else LEFT
        return self.act

    @morl.extend.batched
    def act(self, observations, step):
        assert len(step) == len(observations)
        return np.full(len(observations), self.action)


def test_a_batched_mixture_draws_its_member_for_each_episode():
    class OneAtATime:
        def start(self, seed=None):
            return lambda observation: RIGHT if seed % 2 else LEFT

    found, expected = (morl.evaluate(FIELD, each(), episodes=20) for each in (Mixture, OneAtATime))
    assert found.value.tolist() == expected.value.tolist() and found.standard_error[0] > 0


def test_a_batched_function_with_its_preference_fixed_stays_batched():
    @morl.extend.batched
    def act(observations, preference):
        assert observations.shape[0] == 5
        return np.full(5, RIGHT if preference[0] else LEFT)

    fixed = functools.partial(act, preference=[1, 0])
    assert morl.evaluate(FIELD, fixed, episodes=5).value.tolist() == [-3, 5]


def test_a_decorator_that_supplies_an_argument_itself_is_not_told_it():
    def act(observation, step):
        return step

    supplied = functools.wraps(act)(lambda *args: act(*args, RIGHT))
    assert morl.evaluate(FIELD, supplied, episodes=2).value.tolist() == [-3, 5]
