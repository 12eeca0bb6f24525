"""Invertible maps of the observations, and of the action box onto itself."""

import math
from typing import NamedTuple

import numpy as np

from morl.benchmarks.common.kernels import clip
from morl.benchmarks.regulator.system import System
from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.seeds import Draws

# At full strength, in units of the problem's size and of the action limit.
_SQUEEZE, _BEND, _BEND_FREQUENCY = 0.5, 0.5, 1.5
_SHIFT, _SHIFT_FREQUENCY = 0.25, 4.0


class Warp(NamedTuple):
    strength: float
    size: float  # of a typical entry of the state
    action_limit: float
    state_phases: Floats
    action_phases: Floats
    sources: Ints  # the entry of the observation that shifts each action


def draw_warp(system: System, strength: float, seed: int) -> Warp:
    draws, (n, m) = Draws("warp", seed), system.controls.shape
    places = np.vstack([system.start, system.goals])
    size = max(math.sqrt(np.mean(places**2)), system.noise) or 1.0
    phases = np.array([draws.uniform(0, math.tau) for _ in range(n + m)])
    sources = np.resize(np.array(draws.shuffled(range(n)), dtype=np.int64), m)
    strength = strength if strength > 1e-100 else 0.0  # the maps divide by it
    return Warp(strength, size, system.action_limit, phases[:n], phases[n:], sources)


def cost_of_shifts(system: System) -> float:
    """Roughly what a policy loses at full strength if it leaves the actions' shifts as they are."""
    moved = system.controls.T @ system.state_costs @ system.controls
    per_step = np.einsum("dii->d", system.action_costs + system.gamma * moved).mean()
    mean_square = (_SHIFT * system.action_limit) ** 2 / 2
    n, m = system.controls.shape
    share = min(1.0, n / m)  # spare actions can make up for each other's shifts
    return float(share * per_step * mean_square * system.discounts(0, system.steps))


@kernel(inline=True)
def _squeezed(warp: Warp, entry: float) -> float:
    rate = warp.strength * _SQUEEZE / warp.size
    return math.asinh(rate * entry) / rate


@kernel(inline=True)
def _bend(warp: Warp, state: Floats, entry: int) -> float:
    """It reads only the entry before, so the entries can be recovered in turn.

    Its slope is below 1, so that rounding errors fade on the way.
    """
    if entry == 0:
        return 0.0
    angle = _BEND_FREQUENCY * _squeezed(warp, state[entry - 1]) / warp.size
    return float(warp.strength * _BEND * warp.size * math.sin(angle + warp.state_phases[entry]))


@kernel(inline=True)
def observed(warp: Warp, state: Floats, entry: int) -> float:
    if warp.strength == 0.0:
        return float(state[entry])
    return _squeezed(warp, state[entry]) + _bend(warp, state, entry)


@kernel(inline=True)
def recover_state(warp: Warp, observation: Floats, state: Floats) -> None:
    rate = warp.strength * _SQUEEZE / warp.size
    for entry in range(len(state)):
        if warp.strength == 0.0:
            state[entry] = observation[entry]
        else:
            state[entry] = math.sinh(rate * (observation[entry] - _bend(warp, state, entry))) / rate


@kernel(inline=True)
def shifted(warp: Warp, state: Floats, entry: int, action: float, sign: float) -> float:
    """Clip an action, and move it by a Möbius map of the box. The other sign undoes the move."""
    limit = warp.action_limit
    action = clip(action, -limit, limit)
    if warp.strength == 0.0:
        return action
    source = observed(warp, state, warp.sources[entry]) / warp.size
    wave = math.sin(_SHIFT_FREQUENCY * source + warp.action_phases[entry])
    shift = sign * warp.strength * _SHIFT * wave
    return clip((action + shift * limit) / (1.0 + shift * action / limit), -limit, limit)
