"""Works out a network. Each wire is a word, whose 64 bits are 64 games side by side."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from morl.benchmarks.gdl.wiring import ALWAYS, FACTS, Network
from morl.core.arrays import Array, Ints, Stream
from morl.core.compile.kernel import INTERPRETED, kernel
from morl.core.random import below
from morl.errors import InputError

LANES, LONGEST_GAME = 64, 100_000
NO_MOVE = "a role has no legal move in a game that has not ended"
NONE, ONE, ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)

_lowest_bit: Any = (
    (lambda n: (int(n) & -int(n)).bit_length() - 1) if INTERPRETED else trailing_zeros
)


def wire_count(network: Network) -> int:
    """After the gates there is room for the next state."""
    return network.first_gate + len(network.gate_ends) - 1 + len(network.following)


class Workspace(NamedTuple):
    wires: Array
    options: Ints  # by lane: a role's legal moves
    counts: Ints


def new_workspace(network: Network) -> Workspace:
    options = np.zeros((LANES, len(network.legal)), np.int64)
    return Workspace(np.zeros(wire_count(network), np.uint64), options, np.zeros(LANES, np.int64))


@kernel(inline=True)
def _gate(network: Network, wires: Array, gate: int) -> np.uint64:
    value = NONE
    for rule in range(network.gate_ends[gate], network.gate_ends[gate + 1]):
        holds = ALL
        for place in range(
            network.rule_ends[np.uint64(rule)], network.rule_ends[np.uint64(rule + 1)]
        ):
            literal = np.uint64(network.literals[np.uint64(place)])
            holds &= wires[literal >> ONE] ^ (ALL * (literal & ONE))
            if not holds:
                break
        value |= holds
    return value


@kernel
def _work_out(network: Network, wires: Array, first_block: int, end_block: int) -> None:
    """A cycle starts from nothing and is repeated until it holds still: its least fixpoint."""
    for block in range(first_block, end_block):
        first, end, cyclic = (
            network.blocks[block, 0],
            network.blocks[block, 1],
            network.blocks[block, 2],
        )
        if cyclic:
            for gate in range(first, end):
                wires[network.first_gate + gate] = NONE
        changed = ALL
        while changed:
            changed = NONE
            for gate in range(first, end):
                value = _gate(network, wires, gate)
                changed |= value ^ wires[network.first_gate + gate] if cyclic else NONE
                wires[network.first_gate + gate] = value


@kernel
def look(network: Network, wires: Array) -> None:
    """From the facts, work out the legal moves, the goals and the end; and clear the moves."""
    wires[ALWAYS] = ALL
    for move in range(FACTS + len(network.following), network.first_gate):
        wires[move] = NONE
    _work_out(network, wires, 0, network.view_blocks)


@kernel
def advance(network: Network, wires: Array) -> None:
    """After `look`, and with the moves set: replace the facts by the next ones, and look again."""
    _work_out(network, wires, network.view_blocks, len(network.blocks))
    spare = network.first_gate + len(network.gate_ends) - 1
    for fact in range(len(network.following)):
        wires[spare + fact] = wires[network.following[fact]]
    for fact in range(len(network.following)):
        wires[FACTS + fact] = wires[spare + fact]
    look(network, wires)


@kernel
def goal_of(network: Network, wires: Array, role: int, lane: np.uint64) -> int:
    value, count = -1, 0
    for goal in range(len(network.goals)):
        if network.goals[goal, 1] == role and wires[network.goals[goal, 0]] & lane:
            value, count = network.goals[goal, 2], count + 1
    if count != 1 or value < 0:
        raise InputError("the game has ended without exactly one goal from 0 to 100 for a role")
    return value


@kernel
def play_out(network: Network, work: Workspace, start: Array, rng: Stream, goals: Ints) -> None:
    """Fill each row of `goals` by random play. A lane whose game ends begins another."""
    wires, begun, ended, active, idle = work.wires, 0, 0, NONE, ALL
    since_an_end = 0
    while True:
        fresh = NONE
        while idle and begun < len(goals):
            fresh, idle, begun = fresh | (idle & ~(idle - ONE)), idle & (idle - ONE), begun + 1
        if fresh:
            for fact in range(len(start)):
                wires[FACTS + fact] = wires[FACTS + fact] & ~fresh | start[fact] & fresh
            look(network, wires)
            active |= fresh
        over = active & wires[network.terminal]
        active &= ~over
        while over:
            for role in range(goals.shape[1]):
                goals[ended, role] = goal_of(network, wires, role, over & ~(over - ONE))
            over, ended, since_an_end = over & (over - ONE), ended + 1, 0
        if ended == len(goals):
            return
        since_an_end += 1
        if since_an_end > LONGEST_GAME:
            raise InputError("the game does not end")
        for role in range(goals.shape[1]):
            _move_at_random(network, work, role, active, rng)
        advance(network, wires)
        # Beginning costs a look of its own, so it waits until a quarter of the lanes are idle.
        idle = ~active if begun - ended <= 3 * LANES // 4 else NONE


@kernel
def _move_at_random(
    network: Network, work: Workspace, role: int, active: np.uint64, rng: Stream
) -> None:
    for move in range(network.role_ends[role], network.role_ends[role + 1]):
        lanes = work.wires[network.legal[move]] & active
        while lanes:
            lane, lanes = _lowest_bit(lanes), lanes & (lanes - ONE)
            work.options[lane, work.counts[lane]] = move
            work.counts[lane] += 1
    while active:
        lane, active = _lowest_bit(active), active & (active - ONE)
        count, work.counts[lane] = work.counts[lane], 0
        if count == 0:
            raise InputError(NO_MOVE)
        move = work.options[lane, below(rng, count) if count > 1 else 0]
        work.wires[FACTS + len(network.following) + move] |= ONE << np.uint64(lane)
