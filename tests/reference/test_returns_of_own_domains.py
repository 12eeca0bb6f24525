"""Masks, hidden states and undeclared noise, in a domain of plain Python."""

from typing import ClassVar, NamedTuple

import numpy as np
import pytest
from gymnasium import spaces

import morl
from morl import extend

CHEAT = 2


@extend.rules_parameters
class Params(NamedTuple):
    hint: float
    noise: float


def outcome_count(params, state, action):
    return 1 if state[0] else 2


def outcome_chance(params, state, action, outcome):
    return 1.0 if state[0] else 0.5


def apply(params, state, action, outcome, rng, reward):
    """A coin falls unseen, and perhaps pays a hint. Then a right guess pays 1, and cheating 9."""
    if not state[0]:
        state[0], reward[0] = 1 + outcome, params.hint * outcome
        return False
    reward[0] = 9 if action == CHEAT else action == state[0] - 1
    reward[0] += params.noise * extend.random.uniform_noise(rng)
    return True


def legal(params, state, mask):
    mask[:] = np.arange(3) != CHEAT


def observe(params, state, rng, observation):
    observation[0] = state[0] > 0


class Guess(extend.Instance):
    domain: ClassVar[str] = "guess"

    hint: float = 0.25
    noise: float = 0.0

    @property
    def objectives(self):
        return ("prize",)

    def build_simulator(self):
        return extend.Simulator(
            params=Params(self.hint, self.noise),
            state_size=1,
            state_dtype=np.int64,
            observation_space=spaces.Discrete(2),
            action_space=spaces.Discrete(3),
            reward_low=[-1.0],
            reward_high=[10.0],
            finite=True,
            masked=True,
        )


def prize(returns):
    return returns[:, 0]


def test_the_best_policy_keeps_to_the_mask_and_reads_the_state_from_rewards():
    best = morl.optimal_policy(Guess(), prize)
    assert (best.utility, best.error) == (1.125, 0)
    assert morl.return_distribution(Guess(), best.policy).returns.tolist() == [[1], [1.25]]
    assert morl.return_distribution(Guess(), extend.Plan([CHEAT])).mean == 9.125


def test_a_state_that_stays_hidden_is_refused():
    with pytest.raises(morl.UnsupportedError, match="hide part of the state"):
        morl.optimal_policy(Guess(hint=0), prize)


def test_noise_is_found_though_it_is_not_declared():
    assert not morl.return_distribution(Guess(noise=1), extend.Plan([0]), episodes=5).exact
    with pytest.raises(morl.UnsupportedError, match="noisy"):
        morl.optimal_policy(Guess(noise=1), prize)
