"""The value of a policy: exact where that is possible, else an estimate with its standard error."""

import contextlib
import functools
from typing import Any

import numpy as np

from morl.core.arrays import Floats, Stream
from morl.core.finite_policies import TablePolicy
from morl.core.instance import Instance
from morl.core.instance_files import as_instance
from morl.core.policy import Act, Policy, as_policy
from morl.core.seeds import derive_seed, new_stream, quiet_stream, whole_number
from morl.core.solutions import Evaluation
from morl.core.tabular import TabularModel, tabular_model
from morl.core.world import EPISODE
from morl.errors import InputError, TooLargeError
from morl.reference.chains import controller_value
from morl.reference.episodes import begun_world, play


def evaluate(
    instance: Instance, policy: Policy | Act, *, episodes: int = 100, seed: int = 0
) -> Evaluation:
    """Measure a policy's expected discounted return.

    The value is exact for a deterministic policy on a deterministic instance, and on a finite one
    of up to 500,000 states if the policy is a plan, a table or a controller and reads nothing that
    is noisy. Otherwise it is the mean of `episodes` rollouts, on streams that no solver is given.

    Parameters
    ----------
    policy
        A `Policy`, any object with its `start`, or a function from an observation to an action.
        A function may draw random numbers or have memory; `tabulate` declares that it does not.
    """
    instance, chosen = as_instance(instance), as_policy(policy)
    episodes, seed = whole_number("episodes", episodes, minimum=2), whole_number("seed", seed)
    if chosen is None:
        raise InputError(f"{policy!r:.60} is not a policy: give one of a solution's `policies`")
    if (value := _exact_value(instance, chosen)) is not None:
        return Evaluation(value, np.zeros_like(value))
    returns = np.array(
        [
            _return(
                instance,
                chosen,
                new_stream(derive_seed(seed, "judge", episode)),
                derive_seed(seed, "judged policy", episode),
            )
            for episode in range(episodes)
        ]
    )
    return Evaluation(returns.mean(axis=0), returns.std(axis=0, ddof=1) / episodes**0.5, episodes)


def tabulate(instance: Instance, function: Act) -> TablePolicy:
    """The table of what a function does in each state of a finite instance.

    The function must have no memory and draw no random numbers. The table's value is exact, and it
    can be stored.
    """
    instance = as_instance(instance)
    simulator, model = instance.simulator, _model(instance) or tabular_model(instance)
    rows = np.unique(model.observations, axis=0)
    actions: Any = [
        simulator.checked_action(function(simulator.public_observation(r))) for r in rows
    ]
    return TablePolicy(rows, np.array(actions))


def _exact_value(instance: Instance, policy: Policy) -> Floats | None:
    simulator = instance.simulator
    if not policy.deterministic:
        return None
    if simulator.deterministic:
        return _return(instance, policy, quiet_stream(), 0)
    if not simulator.finite or (model := _model(instance)) is None:
        return None
    if policy.memoryless and not simulator.noisy_observations:
        policy = tabulate(instance, policy.start())
    controller = policy.as_controller()
    if controller and (
        not simulator.noisy_observations or set(controller.watched) <= set(model.watched)
    ):
        with contextlib.suppress(TooLargeError):
            return controller_value(model, controller)[0]
    return None


@functools.lru_cache(maxsize=1)
def _model(instance: Instance) -> TabularModel | None:
    """Kept, with a refusal too, because a solver's policies are judged one after another."""
    try:
        return tabular_model(instance)
    except TooLargeError:
        return None


def _return(instance: Instance, policy: Policy, rng: Stream, seed: int) -> Floats:
    world = begun_world(instance, rng)
    if play_on := policy.compiled(world, seed):
        while play_on():
            pass
    else:
        for _ in play(instance, policy, world, seed):
            pass
    value: Floats = world.totals[EPISODE].copy()
    return value
