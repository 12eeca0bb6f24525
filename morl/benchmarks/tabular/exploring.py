"""The model of a deterministic, finite Gymnasium environment, found by replaying actions.

Copies of an environment often lose its state, so the only way back to a state is to start anew.
"""

import contextlib
import math
import random
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import gymnasium
import numpy as np
from gymnasium import spaces
from rich.console import Console
from rich.progress import Progress, SpinnerColumn

from morl.benchmarks.tabular.arrays import outcome_keys
from morl.benchmarks.tabular.instance import Explored, TabularInstance
from morl.benchmarks.tabular.outcomes import outcome_type
from morl.envs.foreign import GymnasiumInstance, flat_observation
from morl.errors import TooLargeError, UnsupportedError

MOST_STATES, MOST_STEPS = 50_000, 5_000_000
_MOST_CELLS = 10_000_000  # states × entries of an observation
_CHECKS_PER_MOVE, _FEWEST_CHECKS, _MOST_CHECKS = 50, 20_000, 300_000
_LONGEST_WALK = 1000

_Seen = tuple[float, ...]
_History = tuple[int, ...]


class _Outcome(NamedTuple):
    observation: _Seen
    reward: tuple[float, ...]
    ended: bool


def explored_model(original: GymnasiumInstance) -> TabularInstance:
    """Search breadth first, and then test the model on long walks that reach states otherwise."""
    simulator = original.simulator
    if not simulator.discrete_actions:
        raise UnsupportedError(
            f"{original.env_id} has continuous actions, which cannot be explored"
        )
    columns = SpinnerColumn("line"), f"Exploring {original.env_id}:", "{task.description}"
    with (
        contextlib.closing(original.make()) as env,
        Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress,
    ):
        line = progress.add_task("")
        search = _Search(env, original, lambda text: progress.update(line, description=text))
        search.expand()
        search.cross_check()
    space: Any = simulator.observation_space
    seen = np.array(list(search.paths))
    if isinstance(space, spaces.Discrete):
        bounds = np.ravel(space.start), np.ravel(space.start + space.n - 1)
    else:  # JSON has no infinity
        bounds = space.low.ravel().clip(min=-1e30), space.high.ravel().clip(max=1e30)
    known = space.dtype.name in ("int8", "uint8", "int16", "int32", "float32", "float64")
    keys: dict[str, Any] = {
        "env_id": original.env_id,
        "observations": seen.tolist(),
        "shape": space.shape,
        "dtype": space.dtype.name if known else "float64" if space.dtype.kind == "f" else "int64",
        "low": bounds[0].astype(float).clip(min=-(2.0**62)).tolist(),
        "high": bounds[1].astype(float).clip(max=2.0**62).tolist(),
        "depth": original.horizon if len(search.outcomes) < len(seen) * search.n_actions else None,
    }
    return TabularInstance(
        gamma=original.gamma,
        horizon=original.horizon,
        explored=Explored(**keys),
        **outcome_keys(search.records(simulator.n_objectives), may_pack=True),
    )


class _Search:
    """Takes each observation for a state. Every step is compared with what is known."""

    def __init__(
        self, env: gymnasium.Env[Any, Any], original: GymnasiumInstance, show: Callable[[str], None]
    ) -> None:
        self._env, self._name, self._show = env, original.env_id, show
        self.n_actions = original.simulator.n_actions
        self._horizon, self._steps, self._resets = original.horizon or math.inf, 0, 0
        self._now = self._observed(env.reset(seed=0)[0])
        self._start, self._history = self._now, list[int]()
        self.paths: dict[_Seen, _History] = {self._start: ()}  # a shortest one to each state
        self.outcomes: dict[tuple[_Seen, int], _Outcome] = {}

    def expand(self) -> None:
        most, states = min(MOST_STATES, _MOST_CELLS // len(self._start)), [self._start]
        for state in states:
            if len(path := self.paths[state]) >= self._horizon:
                break
            for action in range(self.n_actions):
                self._replay(path)
                after, _, ended = self._step(action)
                if not ended and after not in self.paths:
                    self.paths[after] = (*path, action)
                    states.append(after)
            if len(states) > most or self._steps > MOST_STEPS:
                raise TooLargeError(
                    f"exploring stops at {most:,} states or {MOST_STEPS:,} steps, and {self._name} "
                    "needs more: shorten the horizon, or give its model to instance_from_arrays"
                )
            self._show(f"{len(states):,} of at most {most:,} states, {self._steps:,} steps")

    def cross_check(self) -> None:
        """What is hidden, such as a key that was picked up, shows after a detour."""
        rng, paths = random.Random(0), list(self.paths.values())
        wanted = min(max(_CHECKS_PER_MOVE * len(self.outcomes), _FEWEST_CHECKS), _MOST_CHECKS)
        last = self._steps + wanted
        while self._steps < last:
            self._replay(rng.choice(paths))
            tried: Counter[tuple[_Seen, int]] = Counter()
            while len(self._history) < min(self._horizon, len(paths[-1]) + _LONGEST_WALK):
                moves = [(self._now, action) for action in range(self.n_actions)]
                # Moves that end the walk are put off, so that it gets far.
                move = min(
                    moves, key=lambda m: tried[m] + rng.random() * (1 + 9 * self.outcomes[m].ended)
                )
                tried[move] += 1
                if self._step(move[1]).ended:
                    break
            done = min(1 - (last - self._steps) / wanted, 1)
            self._show(f"{len(paths):,} states, {done:.0%} checked")

    def records(self, n_objectives: int) -> Any:
        """States at the horizon are never acted in, so their actions just end the episode."""
        numbers = {state: number for number, state in enumerate(self.paths)}
        unused, rows = _Outcome((), (0.0,) * n_objectives, True), []
        for state, number in numbers.items():
            for action in range(self.n_actions):
                after, reward, ended = self.outcomes.get((state, action), unused)
                rows.append((number, action, -1 if ended else numbers[after], 1.0, reward))
        return np.array(rows, outcome_type(n_objectives))

    def _observed(self, observation: Any) -> _Seen:
        return tuple(flat_observation(self._env.observation_space, observation).tolist())

    def _replay(self, path: _History) -> None:
        self._resets += 1
        self._now, self._history = self._observed(self._env.reset(seed=self._resets)[0]), []
        if self._now != self._start:
            raise UnsupportedError(
                f"{self._name} is random, so it cannot be explored: reset(seed=0) showed "
                f"{_text(self._start)}, and reset(seed={self._resets}) showed {_text(self._now)}"
            )
        for action in path:
            self._step(action)

    def _step(self, action: int) -> _Outcome:
        space: Any = self._env.action_space
        seen, paid, terminated, truncated, _ = self._env.step(int(space.start) + action)
        reward = tuple(np.ravel(np.asarray(paid, dtype=float)).tolist())
        outcome = _Outcome(self._observed(seen), reward, bool(terminated or truncated))
        if not all(map(math.isfinite, (*reward, *outcome.observation))):
            raise UnsupportedError(
                f"after the actions {[*self._history, action]}, {_told(outcome)}"
            )
        if (known := self.outcomes.setdefault((self._now, action), outcome)) != outcome:
            self._refuse(action, known, outcome)
        self._history.append(action)
        self._now, self._steps = outcome.observation, self._steps + 1
        return outcome

    def _refuse(self, action: int, known: _Outcome, outcome: _Outcome) -> NoReturn:
        first = list(self.paths[self._now])
        fault = "is random" + " or hides state from its observation" * (first != self._history)
        raise UnsupportedError(
            f"{self._name} {fault}, so it cannot be explored. The actions {first} and the actions "
            f"{self._history} both lead to the observation {_text(self._now)}. With action "
            f"{action}, after the first {_told(known)}, but after the second {_told(outcome)}"
        )


def _told(outcome: _Outcome) -> str:
    ending = " and ended" * outcome.ended
    return f"it showed {_text(outcome.observation)}, paid {_text(outcome.reward)}{ending}"


def _text(numbers: tuple[float, ...]) -> str:
    return f"({', '.join(f'{each:.9g}' for each in numbers[:20])}{', …' * (len(numbers) > 20)})"
