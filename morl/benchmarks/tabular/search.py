"""Finds every state and move of someone else's environment by playing it.

Copies of an environment often lose its state, so the only way back to a state is to start anew.
"""

import contextlib
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from morl.benchmarks.tabular.attributes import Attributes
from morl.core.own_spaces import flat_member
from morl.envs.foreign import GymnasiumInstance
from morl.envs.generators import SureGenerator, force_draws, positions, with_global_ones
from morl.errors import TooLargeError, UnsupportedError

MOST_STEPS = 5_000_000
_MOST_CELLS = 10_000_000  # states × entries of an observation
_CHECKS_PER_MOVE, _FEWEST_CHECKS, _MOST_CHECKS = 50, 20_000, 300_000
_LONGEST_WALK, _CANDIDATES = 1000, 4

Seen = tuple[float, ...]
"""A flat observation and then, if the environment has a mask, a flag for each action."""
_State = tuple[Seen, tuple[bytes, ...]]


class Outcome(NamedTuple):
    observation: Seen
    reward: tuple[float, ...]
    ended: bool
    after: int = -1  # the next state's number


class _StatesChangedError(Exception):
    """Other attributes now make up a state, so the search starts again."""


class Search:
    """A state is an observation and the attributes that steps use. Every step is checked.

    Attributes
    ----------
    outcomes
        By state and action.
    depths
        The fewest steps to each state, nearest first.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        original: GymnasiumInstance,
        most_states: int,
        show: Callable[[str], None],
    ) -> None:
        self._env, self._name, self._show = env, original.env_id, show
        simulator = original.simulator
        self._params, self._size = simulator.params, simulator.observation_size
        self._all_actions = range(simulator.n_actions)
        self._most_states = min(most_states, _MOST_CELLS // simulator.observation_size)
        self._horizon = original.time_limit or math.inf
        self._attributes = Attributes(env)
        self._resets, self._now, self._history = 0, 0, list[int]()
        self._start = self._observed(*env.reset(seed=0))
        self._forget()

    def _forget(self) -> None:
        self.outcomes: dict[tuple[int, int], Outcome] = {}
        self.depths = {0: 0}
        self._parents: dict[int, tuple[int, int]] = {}
        self._states: list[_State] = []
        self._numbers: dict[_State, int] = {}
        self._allowed: list[Sequence[int]] = []  # by state
        self._tried: Counter[int] = Counter()  # a state's actions are tried in order
        self._steps, self._draws = 0, False
        self._idle = False  # it draws for nothing, so the stand-in is tried first

    def seen(self, state: int) -> Seen:
        return self._states[state][0]

    @property
    def complete(self) -> bool:
        """Whether the model holds beyond the horizon too."""
        return len(self.outcomes) == sum(map(len, self._allowed))

    @property
    def assumption(self) -> str | None:
        """What could not be proven of the environment."""
        attributes = self._attributes
        claims = [
            f"does not depend on {attributes.describe(each)}, which {reason}"
            for each, reason in attributes.left_out.items()
        ]
        claims += ["does not depend on the random numbers that it draws"] * self._draws
        return ", and ".join(claims) or None

    def expand(self) -> None:
        while True:
            with contextlib.suppress(_StatesChangedError):
                self._breadth_first()
                return self._check_start()
            self._forget()

    def _breadth_first(self) -> None:
        self._replay([])
        self._number(self._start)
        queue = [0]
        for state in queue:
            if (depth := self.depths[state]) >= self._horizon:
                break
            while self._tried[state] < len(self._allowed[state]):
                self._walk_from(state)
                sizes = f"{len(self._states):,} of at most {self._most_states:,} states"
                self._show(f"{sizes}, {self._steps:,} steps")
            for action in self._allowed[state]:
                *_, ended, after = self.outcomes[state, action]
                if not ended and after not in self.depths:
                    self.depths[after], self._parents[after] = depth + 1, (state, action)
                    queue.append(after)

    def _walk_from(self, state: int) -> None:
        """Go on for as long as there are new moves, which saves a replay for each."""
        self._replay(self._path(state))
        now = zip(self._attributes.used, self._attributes.read(), strict=True)
        for (attribute, value), known in zip(now, self._states[state][1], strict=True):
            if value != known:
                self._check_start()
                self._attributes.leave_out(attribute, "differs between equal episodes")
                raise _StatesChangedError
        last = min(self._horizon, 2 * len(self._history) + _LONGEST_WALK)
        while len(self._history) < last and self._tried[self._now] < len(self._allowed[self._now]):
            self._tried[self._now] += 1
            goes_on = self._try(self._allowed[self._now][self._tried[self._now] - 1])
            if len(self._states) > self._most_states or self._steps > MOST_STEPS:
                self._shrink()
            if not goes_on:
                break

    def _try(self, action: int) -> bool:
        """Record a new move, and say whether the episode can go on from it."""
        attributes, state = self._attributes, self._now
        generators = with_global_ones(attributes.generators)
        before = positions(generators)
        with attributes.watching() as looked_up:
            outcome = self._surely(lambda: self._play(action)) if self._idle else self._play(action)
        if outcome is None:
            self._idle = False
            self._replay(self._history)
            attributes.read()
            return self._try(action)
        if attributes.add(looked_up):
            raise _StatesChangedError
        if not outcome.ended:
            outcome = outcome._replace(after=self._number(outcome.observation))
        self.outcomes[state, action] = outcome
        if positions(generators) != before:
            self._check_draws(list(self._history), lambda: self._read(self._play(action)), outcome)
            return False
        self._history.append(action)
        self._now = outcome.after
        return not outcome.ended

    def _number(self, observation: Seen) -> int:
        state = observation, self._attributes.read()
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
            flags = observation[self._size :]
            self._allowed.append(np.flatnonzero(flags).tolist() if flags else self._all_actions)
        return self._numbers[state]

    def _read(self, outcome: Outcome) -> Outcome:
        """With the number of the state that the environment is in, if that is a known one."""
        if outcome.ended:
            return outcome
        state = outcome.observation, self._attributes.read()
        return outcome._replace(after=self._numbers.get(state, -1))

    def _shrink(self) -> None:
        """Leave out the unseen attribute with the most values, such as a log of the episode."""
        n_seen = len({seen for seen, _ in self._states})
        counts = {
            attribute: len({values[column] for _, values in self._states})
            for column, attribute in enumerate(self._attributes.used)
            if len({(seen, values[column]) for seen, values in self._states}) > n_seen
        }
        if not counts or n_seen > self._most_states:
            raise TooLargeError(
                f"exploring stops at {self._most_states:,} states or {MOST_STEPS:,} steps, and "
                f"{self._name} needs more: shorten the horizon, or give its model to "
                "instance_from_arrays"
            )
        self._attributes.leave_out(max(counts, key=counts.__getitem__), "has too many values")
        raise _StatesChangedError

    def _check_start(self) -> None:
        def start() -> Outcome:
            return self._read(Outcome(self._observed(*self._env.reset()), (), False))

        with self._attributes.watching() as looked_up:
            self._env.reset(seed=0)
        generators, makes_more = self._attributes.generators_in(looked_up)
        self._draws |= makes_more
        self._check_draws(None, start, Outcome(self._start, (), False, 0), generators)

    def _check_draws(
        self,
        path: list[int] | None,
        act: Callable[[], Outcome],
        known: Outcome,
        others: Sequence[Any] = (),
    ) -> None:
        """Try to prove that a step after `path`, or else a reset, ignores its draws."""
        base = self._env.unwrapped

        def prepared() -> list[Any]:
            self._replay(path or [])
            self._attributes.read()
            return with_global_ones([base.np_random, *self._attributes.generators, *others])

        before = positions(generators := prepared())
        if self._surely(act) == known and positions(generators) == before:
            self._idle = path is not None and not self._draws
            return
        self._draws, outcomes = True, []
        for high in False, True:
            force_draws(prepared(), high)
            outcomes.append(act())
        if outcomes[0] != outcomes[1]:
            step = f"a step after the actions {self._listed(path or [])}"
            when = "its start" if path is None else step
            first, second = map(_described, outcomes)
            other = "it came to another state" if first == second else second
            raise UnsupportedError(
                f"{self._name} is random, so it cannot be explored: {when} depends on a draw. "
                f"With a low one {first}, but with a high one {other}"
            )

    def _surely(self, act: Callable[[], Outcome]) -> Outcome | None:
        """What it gives whatever `np_random` would draw, or None if that is not sure."""
        base: Any = self._env.unwrapped
        own, base._np_random = base._np_random, SureGenerator()
        try:
            return act()
        except (OSError, MemoryError):
            raise
        except Exception:  # it asked the stand-in for more than that can answer
            return None
        finally:
            base._np_random = own

    def cross_check(self) -> None:
        """What could not be read or watched may still show after a detour."""
        rng, states = random.Random(0), list(self.depths)
        longest = min(self._horizon, self.depths[states[-1]] + _LONGEST_WALK)
        wanted = min(max(_CHECKS_PER_MOVE * len(self.outcomes), _FEWEST_CHECKS), _MOST_CHECKS)
        last = self._steps + wanted
        while self._steps < last:
            self._replay(self._path(rng.choice(states)))
            self._detour(rng, longest)
            done = min(1 - (last - self._steps) / wanted, 1)
            self._show(f"{len(states):,} states, {done:.0%} checked")

    def _detour(self, rng: random.Random, longest: float) -> None:
        tried: Counter[tuple[int, int]] = Counter()
        persistence, action = rng.choice((0, 0, 0.5, 0.9)), -1
        while len(self._history) < longest:
            if (self._now, action) not in self.outcomes or rng.random() >= persistence:
                allowed = self._allowed[self._now]
                drawn = rng.sample(allowed, min(len(allowed), _CANDIDATES))
                # Moves that end the walk are put off, so that it gets far.
                _, action = min(
                    ((self._now, each) for each in drawn),
                    key=lambda m: tried[m] + rng.random() * (1 + 9 * self.outcomes[m].ended),
                )
            tried[self._now, action] += 1
            if self._repeat(action).ended:
                break

    def _observed(self, observation: Any, info: dict[str, Any]) -> Seen:
        seen = flat_member(self._params.observation_space, observation).tolist()
        if not self._params.masked:
            return tuple(seen)
        mask = np.broadcast_to(self._params.allowed(info), len(self._all_actions)) != 0
        return *seen, *(mask | ~mask.any()).tolist()  # where none is allowed, one must be taken

    def _path(self, state: int) -> list[int]:
        actions = []
        while state:
            state, action = self._parents[state]
            actions.append(action)
        return actions[::-1]

    def _replay(self, path: list[int]) -> None:
        self._resets += 1
        self._now, self._history = 0, []
        if (seen := self._observed(*self._env.reset(seed=self._resets))) != self._start:
            raise UnsupportedError(
                f"{self._name} is random, so it cannot be explored: reset(seed=0) showed "
                f"{_text(self._start)}, and reset(seed={self._resets}) showed {_text(seen)}"
            )
        for action in path:
            self._repeat(action)

    def _play(self, action: int) -> Outcome:
        seen, paid, terminated, truncated, info = self._env.step(self._params.coding.decode(action))
        reward = tuple(self._params.rewards(paid).tolist())
        outcome = Outcome(self._observed(seen, info), reward, bool(terminated or truncated))
        if not all(map(math.isfinite, (*reward, *outcome.observation))):
            taken = self._listed([*self._history, action])
            raise UnsupportedError(f"after the actions {taken}, {_described(outcome)}")
        self._steps += 1
        return outcome

    def _repeat(self, action: int) -> Outcome:
        known, outcome = self.outcomes[self._now, action], self._play(action)
        if known[:3] != outcome[:3]:
            raise self._disagreement(action, known, outcome)
        self._history.append(action)
        self._now = known.after
        return known

    def _listed(self, actions: list[int]) -> str:
        own = (str(self._params.coding.decode(each)) for each in actions[-50:])
        return f"[{'…, ' * (len(actions) > 50)}{', '.join(own)}]"

    def _disagreement(self, action: int, known: Outcome, outcome: Outcome) -> UnsupportedError:
        hint = f". The search had to assume that it {self.assumption}" if self.assumption else ""
        return UnsupportedError(
            f"{self._name} is random or hides state, so it cannot be explored. The actions "
            f"{self._listed(self._history)} lead to the observation {_text(self.seen(self._now))}. "
            f"With action {self._params.coding.decode(action)} {_described(outcome)}, but at "
            f"another time {_described(known)}{hint}"
        )


def _described(outcome: Outcome) -> str:
    paid = f", paid {_text(outcome.reward)}" * bool(outcome.reward)
    return f"it showed {_text(outcome.observation)}{paid}{' and ended' * outcome.ended}"


def _text(numbers: tuple[float, ...]) -> str:
    return f"({', '.join(f'{each:.9g}' for each in numbers[:20])}{', …' * (len(numbers) > 20)})"
