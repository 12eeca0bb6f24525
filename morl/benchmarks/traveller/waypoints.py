"""A policy for the continuous field that keeps to its route when moves fail."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from morl.benchmarks.traveller.instance import TravellerInstance
from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import kernel, rules_kernel
from morl.core.policy import Act, Policy
from morl.core.world import CHUNK, World, act, counting
from morl.evaluation.episodes import visited_states


@dataclass(frozen=True, eq=False)
class Waypoints(Policy):
    """Head for each of the `(n, 2)` places until a step ends in its reach, then for the goal."""

    kind: ClassVar[str] = "waypoints"
    deterministic: ClassVar[bool] = True

    places: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "places", np.array(self.places, dtype=float).reshape(-1, 2))

    def start(self, seed: int | None = None) -> Act:
        reached = np.array([-1])

        def choose(observation: Any) -> Floats:
            x, y = map(float, observation[:2])
            _steer(self.places, reached, x, y, action := np.zeros(2))
            return action

        return choose

    def compiled(self, world: World, seed: int = 0) -> Callable[[], bool] | None:
        if world.action_size != 2 or len(world.observation) < 2:
            return None
        return partial(_play, world, self.places, np.array([-1]), np.zeros(2))


def waypoints_of(instance: TravellerInstance, plan: Policy) -> Waypoints:
    """The places at which a plan collects, in order."""
    states = visited_states(instance, plan)
    places = np.array([(each.x, each.y) for each in instance.resources]).reshape(-1, 2)
    if instance.pick_up:
        paid: Array = np.diff(states[:, states.shape[1] - len(places) :], axis=0) > 0
    else:
        paid = abs(states[1:, None, :2] - places).sum(axis=2) < 1
    return Waypoints(places[np.nonzero(paid)[1]])


@kernel
def _steer(places: Floats, reached: Ints, x: float, y: float, action: Floats) -> None:
    """`reached` counts the places done, and is -1 before the first step, as only steps collect."""
    first = at = max(reached[0], 0)
    while (
        reached[0] >= 0 and at < len(places) and abs(places[at, 0] - x) + abs(places[at, 1] - y) < 1
    ):
        if at > first and places[at, 0] == places[first, 0] and places[at, 1] == places[first, 1]:
            break  # collecting there again takes another step
        at += 1
    reached[0] = at
    east, north = (places[at, 0] - x, places[at, 1] - y) if at < len(places) else (1.0, 1.0)
    action[0], action[1] = min(max(east, -1.0), 1.0), min(max(north, -1.0), 1.0)


@rules_kernel
def _play(world: World, places: Floats, reached: Ints, action: Floats) -> bool:
    for _ in range(CHUNK):
        if not counting(world):
            return False
        _steer(places, reached, world.observation[0], world.observation[1], action)
        act(world, action)
    return True
