"""One role's side of a ground game, against opponents that play at random or from a table.

The state is the network's wires, then the number of moves made, then room for the goals.
"""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.gdl import network as gates
from morl.benchmarks.gdl.network import NO_MOVE
from morl.benchmarks.gdl.payoffs import pay_for_end, pay_for_move
from morl.benchmarks.gdl.wiring import FACTS, Network
from morl.core.arrays import Array, Flags, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import below
from morl.errors import InputError


@rules_parameters
class Params(NamedTuple):
    network: Network
    start: Array  # the state at a reset
    role: int
    scheme: int
    fact_keys: Array  # by role and fact; a state's key is the XOR of its facts' keys
    known_keys: Array  # sorted
    known_moves: Ints


@kernel
def reset(params: Params, state: Array, rng: Stream) -> None:
    for entry in range(len(state)):
        state[entry] = params.start[entry]


@kernel
def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    for fact in range(len(observation)):
        observation[fact] = state[FACTS + fact] != gates.NONE


@kernel
def legal(params: Params, state: Array, mask: Flags) -> None:
    for action in range(len(mask)):
        wire = params.network.legal[params.network.role_ends[params.role] + action]
        mask[action] = state[wire] != gates.NONE


@kernel
def step(params: Params, state: Array, action: int, rng: Stream, reward: Floats) -> bool:
    network, roles = params.network, len(params.fact_keys)
    own, made = network.role_ends[params.role] + action, len(state) - roles - 1
    pay_for_move(params.scheme, state[network.legal[own]] != gates.NONE, reward)
    if not state[network.legal[own]]:
        return False
    for role in range(roles):
        move = own if role == params.role else _reply(params, state, role, rng)
        state[FACTS + len(network.following) + move] = gates.ALL
    gates.advance(network, state)
    state[made] += gates.ONE
    if not state[network.terminal]:
        for option in range(network.role_ends[params.role], network.role_ends[params.role + 1]):
            if state[network.legal[option]]:
                return False
        raise InputError(NO_MOVE)
    goals = state[made + 1 :]
    for role in range(roles):
        goals[role] = gates.goal_of(network, state, role, gates.ONE)
    pay_for_end(params.scheme, goals, params.role, state[made], reward)
    return True


@kernel
def _reply(params: Params, state: Array, role: int, rng: Stream) -> int:
    network, key, count = params.network, np.uint64(role), 0
    first, end = network.role_ends[role], network.role_ends[role + 1]
    if len(params.known_keys):
        for fact in range(len(network.following)):
            key ^= params.fact_keys[role, fact] & state[FACTS + fact]
        low, high = 0, len(params.known_keys) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if params.known_keys[middle] < key else (low, middle)
        if params.known_keys[low] == key and state[network.legal[params.known_moves[low]]]:
            return int(params.known_moves[low])
    for move in range(first, end):
        count += state[network.legal[move]] != gates.NONE
    left = below(rng, count) if count > 1 else 0
    for move in range(first, end):
        left -= state[network.legal[move]] != gates.NONE
        if left < 0:
            return move
    raise InputError(NO_MOVE)
