"""The value of a policy: exact where that is possible, else an estimate with its standard error."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from morl.core.arrays import Floats, Stream
from morl.core.conditioned import AtPreference, Conditioned
from morl.core.instance import Instance
from morl.core.instance_files import as_instance
from morl.core.policy import Act, Policy, PolicyAdapter, as_policy, told
from morl.core.return_policies import ReturnAware
from morl.core.seeds import derive_seed, new_stream, quiet_stream, whole_number
from morl.core.solutions import Evaluation
from morl.core.world import EPISODE
from morl.errors import InputError, TooLargeError, UnsupportedError
from morl.evaluation.chains import controller_value
from morl.evaluation.episodes import begun_world, needed_preference, play
from morl.evaluation.returns.flow import Atoms, policy_atoms, policy_mean
from morl.evaluation.tabulation import checked_preference, kept_model, tabulate

_LARGEST_BATCH, _REPLAYS = 256, 16
_EARNINGS = {"reward", "accrued"}


def evaluate(
    instance: Instance,
    policy: Policy | Act,
    *,
    episodes: int = 100,
    seed: int = 0,
    preference: ArrayLike | None = None,
) -> Evaluation:
    """Measure a policy's expected discounted return.

    The value is exact for a deterministic policy on a deterministic instance, and on a finite one
    of up to 500,000 states if the policy is a plan, a table, a controller or `ReturnAware`, and
    reads nothing that is noisy. Otherwise it is the mean of `episodes` rollouts, on streams that no
    solver is given.

    Parameters
    ----------
    instance : Instance or mapping
        A mapping is read as by `instance_from_dict`.
    policy
        A `Policy`, any object with its `start`, or a function from an observation to an action.
        A function may draw random numbers or have memory; `tabulate` declares that it does not.
        It is also told the `mask`, the last `reward`, the `step`, the `accrued` return and the
        `preference`, if it has required parameters of those names.
    episodes, seed : int
        For a value that has to be sampled.
    preference : (d,)
        For a policy that takes one.

    Returns
    -------
    Evaluation
        With `.value` and `.standard_error` of shape (d,), and `.exact`.

    Examples
    --------
    >>> import morl
    >>> import numpy as np
    >>> instance = {"domain": "deep-sea-treasure"}
    >>> found = morl.evaluate(instance, morl.extend.Plan(np.array([1])))
    >>> found.value.round(3).tolist(), found.exact
    ([0.7, -1.0], True)
    """
    judge, chosen = judge_and_policy(instance, policy, episodes, seed, preference)
    return judge.measure(chosen)


def judge_and_policy(
    instance: Instance, policy: Policy | Act, episodes: int, seed: int, preference: ArrayLike | None
) -> tuple["Evaluator", Policy]:
    """Check a user's arguments."""
    instance, chosen = as_instance(instance), as_policy(policy)
    episodes, seed = whole_number("episodes", episodes, minimum=2), whole_number("seed", seed)
    if chosen is None:
        raise InputError(f"{policy!r:.60} is not a policy: give one of a solution's `policies`")
    return Evaluator(instance, episodes, seed, checked_preference(instance, preference)), chosen


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Measures policies on one instance. It calls `on_episode` before each piece of its work."""

    instance: Instance
    episodes: int
    seed: int
    preference: Floats | None = None
    on_episode: Callable[[], None] = lambda: None

    def measure(self, policy: Policy) -> Evaluation:
        if (value := self.exact_value(policy)) is not None:
            return Evaluation(value, np.zeros_like(value))
        returns = self.sampled_returns(policy)
        error = returns.std(axis=0, ddof=1) / self.episodes**0.5
        return Evaluation(returns.mean(axis=0), error, self.episodes)

    def sampled_returns(self, policy: Policy) -> Floats:
        """The `(episodes, d)` returns of rollouts."""
        starts = (
            (
                new_stream(derive_seed(self.seed, "judge", episode)),
                derive_seed(self.seed, "judged policy", episode),
            )
            for episode in range(self.episodes)
        )
        return self._returns(policy, starts)

    def exact_value(self, policy: Policy) -> Floats | None:
        """The mean return, if it can be computed."""
        self.on_episode()
        if not policy.deterministic:
            return None
        simulator, controller = self.instance.simulator, policy.as_controller()
        signals = set(() if controller else told(policy.start(seed=0)).signals)
        if "preference" in signals:
            needed_preference(self.preference)
        if isinstance(policy, AtPreference):
            checked_preference(self.instance, policy.weights)
        if simulator.deterministic and not (signals & _EARNINGS and simulator.noisy_rewards):
            # A user's function is only said to draw no random numbers, so it plays several times.
            promised = isinstance(getattr(policy, "agent", policy), Conditioned | ReturnAware)
            starts = ((quiet_stream(), 0) for _ in range(_REPLAYS if promised else 1))
            returns = self._returns(policy, starts)
            return returns[0] if np.allclose(returns, returns[0], rtol=1e-6, atol=0) else None
        if not simulator.finite or (model := kept_model(self.instance)) is None:
            return None
        with contextlib.suppress(TooLargeError, UnsupportedError):
            by_state = not simulator.noisy_observations and not signals & {*_EARNINGS, "step"}
            if policy.memoryless and by_state:
                table = tabulate(self.instance, policy.start(), preference=self.preference)
                controller = table.as_controller()
            if not controller:
                return policy_mean(self.instance, policy, self.preference)
            if not simulator.noisy_observations or set(controller.watched) <= set(model.watched):
                return controller_value(model, controller)[0]
        return None

    def exact_returns(self, policy: Policy) -> Atoms | None:
        """Every return with its chance, if they can be listed."""
        self.on_episode()
        simulator = self.instance.simulator
        if not policy.deterministic or simulator.noisy_rewards:
            return None
        if simulator.deterministic:
            # The second replay finds noise that a user's domain does not declare.
            quiet, drawn = self._returns(policy, iter([(quiet_stream(), 0), (new_stream(0), 0)]))
            return Atoms(quiet[None], np.ones(1)) if (quiet == drawn).all() else None
        with contextlib.suppress(TooLargeError, UnsupportedError):
            if simulator.finite and kept_model(self.instance):
                return policy_atoms(self.instance, policy, self.preference)
        return None

    def _returns(self, policy: Policy, starts: Iterator[tuple[Stream, int]]) -> Floats:
        """An episode's return for each random stream and seed of the policy."""
        returns = []
        for rng, seed in starts:
            self.on_episode()
            worlds = [begun_world(self.instance, rng)]
            if play_on := policy.compiled(worlds[0], seed):
                while play_on():
                    pass
            else:
                act = told(policy.start(seed=seed))
                # Episodes share one start only if its seed cannot matter.
                plain = isinstance(policy, PolicyAdapter) and act.function is policy.source
                if act.in_batches and (plain or policy.deterministic or policy.memoryless):
                    others = itertools.islice(starts, _LARGEST_BATCH - 1)
                    worlds += [begun_world(self.instance, rng) for rng, _ in others]
                for _ in play(act, self.instance.simulator, worlds, self.preference):
                    pass
            returns += [world.totals[EPISODE].copy() for world in worlds]
        return np.array(returns)
