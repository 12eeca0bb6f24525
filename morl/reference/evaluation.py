"""The value of a policy: exact where that is possible, else an estimate with its standard error."""

import numpy as np

from morl.core.arrays import Floats, Stream
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.seeds import derive_seed, new_stream, quiet_stream
from morl.core.solutions import Evaluation
from morl.core.world import EPISODE
from morl.reference.episodes import begun_world, play


def evaluate(
    instance: Instance, policy: Policy, *, episodes: int = 100, seed: int = 0
) -> Evaluation:
    """Measure a policy's expected discounted return."""
    if instance.simulator.deterministic and policy.deterministic:
        value = _return(instance, policy, quiet_stream(), 0)
        return Evaluation(value, np.zeros_like(value))
    returns = np.array(
        [
            _return(
                instance,
                policy,
                new_stream(derive_seed(seed, "judge", episode)),
                derive_seed(seed, "judged policy", episode),
            )
            for episode in range(episodes)
        ]
    )
    return Evaluation(returns.mean(axis=0), returns.std(axis=0, ddof=1) / episodes**0.5, episodes)


def _return(instance: Instance, policy: Policy, rng: Stream, seed: int) -> Floats:
    world = begun_world(instance, rng)
    if not policy.play_compiled(world, seed):
        for _ in play(instance, policy, world, seed):
            pass
    value: Floats = world.totals[EPISODE].copy()
    return value
