"""Good and Evil walk a graph by one pattern of actions, and leave rewards behind them."""

from typing import NamedTuple

from morl.core.arrays import Array, Floats, Ints, Stream
from morl.core.compile.kernel import kernel, rules_parameters
from morl.core.random import below

AGENT, GOOD, EVIL, BEAT, COIN, TRAIL = range(6)
"""The state: three cells, the place in the pattern, the coin that settles the next collision
(tossed ahead, so that the oracle can foresee it), then the reward that lies in each cell."""


@rules_parameters
class Params(NamedTuple):
    targets: Ints  # (cells, actions); action 0 stays
    pattern: Ints
    decay: float


@kernel
def reset(params: Params, state: Array, rng: Stream) -> None:
    cells = len(params.targets)
    for entry in range(len(state)):
        state[entry] = 0.0
    state[AGENT], state[GOOD] = below(rng, cells), below(rng, cells)
    state[EVIL] = (state[GOOD] + 1 + below(rng, cells - 1)) % cells
    state[COIN] = below(rng, 2)


@kernel(inline=True)
def next_cells(params: Params, state: Array) -> tuple[int, int]:
    """Where Good and Evil will be after the next step."""
    good, evil, action = int(state[GOOD]), int(state[EVIL]), params.pattern[int(state[BEAT])]
    good_next, evil_next = params.targets[good, action], params.targets[evil, action]
    if good_next != evil_next:
        return good_next, evil_next
    if good_next in (good, evil):
        return good, evil
    return (good, evil_next) if state[COIN] else (good_next, evil)


@kernel(inline=True)
def next_reward(params: Params, state: Array, cell: int, good: int, evil: int) -> float:
    """What will lie in a cell once Good and Evil have moved to `good` and `evil`."""
    return 1.0 if cell == good else -1.0 if cell == evil else params.decay * state[TRAIL + cell]


@kernel(inline=True)
def step(params: Params, state: Array, action: int, rng: Stream, reward: Floats) -> bool:
    good, evil = next_cells(params, state)
    for cell in range(len(params.targets)):
        state[TRAIL + cell] = next_reward(params, state, cell, good, evil)
    agent = params.targets[int(state[AGENT]), action]
    reward[0], reward[1] = max(state[TRAIL + agent], 0.0), min(state[TRAIL + agent], 0.0)
    state[TRAIL + agent] = 0.0
    state[AGENT], state[GOOD], state[EVIL] = agent, good, evil
    state[BEAT] = (int(state[BEAT]) + 1) % len(params.pattern)
    state[COIN] = below(rng, 2)
    return False


@kernel(inline=True)
def observe(params: Params, state: Array, rng: Stream, observation: Array) -> None:
    observation[AGENT], observation[GOOD], observation[EVIL] = (
        state[AGENT],
        state[GOOD],
        state[EVIL],
    )
    moves = params.targets.shape[1] - 1
    for entry in range(len(observation) - 3):  # the graph, if it is observed
        observation[3 + entry] = params.targets[entry // moves, 1 + entry % moves]
