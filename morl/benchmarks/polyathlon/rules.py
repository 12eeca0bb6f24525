"""Passes each call on to the task's own rules, and disguises what comes back.

The state is the task's last observation, room for the parts of its reward, then its own state.
"""

import math
from typing import Any, NamedTuple

from morl.benchmarks.acrobot import rules as acrobot
from morl.benchmarks.bandit import associative_rules as associative_bandit
from morl.benchmarks.bandit import rules as simple_bandit
from morl.benchmarks.cart_pole import rules as cart_pole
from morl.benchmarks.cat_mouse import continuous_rules as cat_mouse
from morl.benchmarks.common.kernels import clip
from morl.benchmarks.grid_world import rules as grid_world
from morl.benchmarks.mountain_car import rules as mountain_car
from morl.benchmarks.pole_swing_up import rules as pole_swing_up
from morl.benchmarks.puddle_world import rules as puddle_world
from morl.core import rules
from morl.core.arrays import Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import below, uniform

TASK_RULES = (
    acrobot,
    associative_bandit,
    cart_pole,
    cat_mouse,
    grid_world,
    mountain_car,
    pole_swing_up,
    puddle_world,
    simple_bandit,
)
RANDOM, _RESET = -1, -2
"""In place of a task's action."""


@rules_parameters
class Params(NamedTuple):
    tasks: tuple[Any, ...]  # parameters for each of TASK_RULES, so that all instances share a type
    task: int  # the one that counts
    bounds: Floats  # of the task's observation: a row of low and high for each variable
    weights: Floats  # of the parts of the task's reward
    features: Ints  # a row for each entry of the observation: a place in `Form`, and two variables
    actions: Ints  # the task's action for each, or RANDOM
    n_task_actions: int


@kernel
def _drive(
    task: Any, own: Floats, action: int, rng: Stream, parts: Floats, observation: Floats
) -> bool:
    ended = False
    if action == _RESET:
        rules.reset(task, own, rng)
    else:
        ended = rules.step(task, own, action, rng, parts)
    rules.observe(task, own, rng, observation)
    return ended


@kernel
def _dispatch(params: Params, state: Floats, action: int, rng: Stream) -> bool:
    seen, own = len(params.bounds), len(params.bounds) + len(params.weights)
    arguments = state[own:], action, rng, state[seen:own], state[:seen]
    # The tasks differ in type, so each needs a call of its own.
    tasks, task = params.tasks, params.task
    if task == 0:
        return _drive(tasks[0], *arguments)
    if task == 1:
        return _drive(tasks[1], *arguments)
    if task == 2:
        return _drive(tasks[2], *arguments)
    if task == 3:
        return _drive(tasks[3], *arguments)
    if task == 4:
        return _drive(tasks[4], *arguments)
    if task == 5:
        return _drive(tasks[5], *arguments)
    if task == 6:
        return _drive(tasks[6], *arguments)
    if task == 7:
        return _drive(tasks[7], *arguments)
    return _drive(tasks[8], *arguments)


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    _dispatch(params, state, int(_RESET), rng)


@kernel
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    chosen = params.actions[action]
    if chosen == RANDOM:
        chosen = below(rng, params.n_task_actions)
    ended, parts = _dispatch(params, state, chosen, rng), state[len(params.bounds) :]
    for part in range(len(params.weights)):
        reward[0] += params.weights[part] * parts[part]
        parts[part] = 0.0
    return ended


@kernel(inline=True)
def _variable(params: Params, state: Floats, number: int) -> float:
    low, high = params.bounds[number, 0], params.bounds[number, 1]
    return clip((state[number] - low) / (high - low), 0.0, 1.0)


@kernel
def observe(params: Params, state: Floats, rng: Stream, observation: Floats) -> None:
    for entry in range(len(observation)):
        x = _variable(params, state, params.features[entry, 1])
        y = _variable(params, state, params.features[entry, 2])
        u = uniform(rng)
        faithful = (
            x,
            1.0 - x,
            x * x,
            x * x * x,
            math.sqrt(x),
            x / 2,
            (1 + math.cos(math.pi * x)) / 2,
        )
        decoys = 0.0, u, 0.0 if u < 0.5 else 1.0, u * x, x * y, (x + y) / 2
        observation[entry] = (*faithful, *decoys)[params.features[entry, 0]]
