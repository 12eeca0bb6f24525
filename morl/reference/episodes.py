"""Plays a policy in an instance, one episode at a time."""

from collections.abc import Iterator

import numpy as np

from morl.core.arrays import Array, Stream
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.core.seeds import new_stream
from morl.core.world import NEGLIGIBLE_DISCOUNT, RUNNING, STATUS, World, act, begin, new_world


def begun_world(instance: Instance, rng: Stream) -> World:
    world = new_world(instance.simulator, instance.horizon, instance.gamma, rng)
    begin(world)
    return world


def play(instance: Instance, policy: Policy, world: World, seed: int) -> Iterator[World]:
    """Yield the world at the start and after each step, until nothing more can count."""
    simulator, choose = instance.simulator, policy.start(seed=seed)
    yield world
    while world.counters[STATUS] == RUNNING and world.discount[0] > NEGLIGIBLE_DISCOUNT:
        action = choose(simulator.public_observation(world.observation))
        act(world, simulator.checked_action(action))
        yield world


def visited_states(instance: Instance, policy: Policy, seed: int = 0) -> Array:
    """The `(steps + 1, state_size)` states of one episode, for drawing."""
    world = begun_world(instance, new_stream(seed))
    return np.array([world.state.copy() for _ in play(instance, policy, world, seed)])
