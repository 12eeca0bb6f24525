"""How many weights, episodes and checkpoints are evaluated, unless the user says.

Someone else's simulator takes a thousand times as long for a step as a compiled domain does. So
there, evaluation gets less than a fifth of the steps of a run of a million, even if every episode
lasts to the horizon.
"""

import math

from morl.core.instance import Instance

EPISODES, PREFERENCES, CHECKPOINTS = 100, 100, 13

_STEPS_FOR_A_RUN = 199_000
_FEWEST_EPISODES, _FEWEST_PREFERENCES = 3, 11
_SAMPLES = 2  # one to choose among several policies by, and one to value them
_USUAL_HORIZON = 1000  # stands for a longer one, or for none
_IMAGE = 100  # whole numbers in an observation


def is_costly(instance: Instance) -> bool:
    """Whether it is someone else's, has no twin, and shows more than a few whole numbers."""
    simulator = instance.simulator
    small = simulator.discrete_observations and simulator.observation_size < _IMAGE
    return not (simulator.copyable or small) and instance.modelled is instance


def default_checkpoints(instance: Instance) -> int:
    if not is_costly(instance):
        return CHECKPOINTS
    return _STEPS_FOR_A_RUN // (_episodes_for_an_answer(instance) * _length(instance))


def default_preferences(instance: Instance) -> int:
    """Weights and episodes grow alike with what can be afforded."""
    if not is_costly(instance):
        return PREFERENCES
    plenty = _episodes_for_an_answer(instance) / _fewest_episodes(instance)
    return min(int(_FEWEST_PREFERENCES * math.sqrt(plenty)), PREFERENCES)


def default_episodes(instance: Instance, n_policies: int) -> int:
    """For each policy of an answer, or for each weight."""
    if not is_costly(instance):
        return EPISODES
    shares = n_policies * _SAMPLES if n_policies > 1 else 1
    return min(max(_episodes_for_an_answer(instance) // shares, _FEWEST_EPISODES), EPISODES)


def _episodes_for_an_answer(instance: Instance) -> int:
    return max(_STEPS_FOR_A_RUN // CHECKPOINTS // _length(instance), _fewest_episodes(instance))


def _fewest_episodes(instance: Instance) -> int:
    policies = _FEWEST_PREFERENCES * _SAMPLES if instance.n_objectives > 1 else 1
    return policies * _FEWEST_EPISODES


def _length(instance: Instance) -> int:
    return min(instance.horizon or _USUAL_HORIZON, _USUAL_HORIZON)
