"""The interpreter, in the form that the core asks of a domain."""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.vgdl import views
from morl.benchmarks.vgdl.layout import Head, word_of
from morl.benchmarks.vgdl.machine import Bytes, Words
from morl.benchmarks.vgdl.tick import START, tick
from morl.core.arrays import Array, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters

TOP, OUTCOME = word_of(Head, "top"), word_of(Head, "outcome")


@rules_parameters
class Params(NamedTuple):
    program: Words
    scenery: Bytes  # the part of every observation that never changes
    stamps: Array  # empty where the observation is a grid
    java_start: int  # the generator's state at a reset, or -1
    no_reward: Floats


@kernel
def reset(params: Params, state: Words, rng: Stream) -> None:
    if params.java_start >= 0:
        rng[0] = np.uint64(params.java_start)
    tick(params.program, state, START, rng, params.no_reward)


@kernel
def step(params: Params, state: Words, action: int, rng: Stream, reward: Floats) -> bool:
    return tick(params.program, state, action, rng, reward)


@kernel
def observe(params: Params, state: Words, rng: Stream, observation: Bytes) -> None:
    if len(params.stamps):
        views.paint(params.program, state, params.scenery, params.stamps, observation)
    else:
        views.fill_grid(params.program, state, params.scenery, observation)


@kernel
def copy_state(params: Params, source: Words, target: Words) -> None:
    for word in range(source[TOP]):
        target[word] = source[word]


@kernel
def verdict(params: Params, state: Words) -> float:
    return float(state[OUTCOME])


@kernel
def atoms(params: Params, state: Words, out: Ints) -> int:
    return views.list_facts(params.program, state, out)
