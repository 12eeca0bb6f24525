"""Runs one solver on one instance, and has the judge measure what it returns."""

import bisect
import contextlib
import dataclasses
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np

from morl.core.agent import Agent, AgentSolver, Spaces
from morl.core.arrays import Floats
from morl.core.instance import Instance
from morl.core.instance_files import as_instance
from morl.core.policy import Policy
from morl.core.seeds import derive_seed, whole_number
from morl.core.solutions import Evaluation, FrontKind, SolutionSet
from morl.core.solver import Progress, Solver, Task
from morl.core.world import EPISODES, FINISHED, FINISHED_SQUARES, ONLINE, STEPS
from morl.errors import InputError
from morl.reference.evaluation import Judge
from morl.solving.checkpoint import Checkpoint, checked_values
from morl.solving.factories import find_solver
from morl.solving.policy_arrays import policy_digests
from morl.solving.stopwatch import Stopwatch

JUDGED_EPISODES = 100


def solve(
    instance: Instance, solver: Any, *, steps: int = 100_000, seed: int = 0, **settings: Any
) -> SolutionSet:
    """Run a solver for at most `steps` simulator steps, and measure the policies that it returns.

    `solver` is a name from `morl list`, `"module:name"`, a generator function
    `solve(env, steps, seed)`, or a `Solver`. Further keywords are its settings.
    """
    chosen, instance = find_solver(solver).build(settings), as_instance(instance)
    task = Task(instance, [whole_number("steps", steps, minimum=1)], whole_number("seed", seed))
    return run_solver(chosen, task)[0]


def make_agent(name: str, problem: Any, *, seed: int = 0, **settings: Any) -> Agent:
    """A fresh agent for an instance or a Gymnasium environment, to step, `train` or
    save yourself.
    """
    solver = agent_solver(name, settings)
    given = problem if isinstance(problem, gymnasium.Env) else as_instance(problem)
    return solver.new_agent(Spaces.of(given), whole_number("seed", seed))


def agent_solver(name: str, settings: dict[str, Any]) -> AgentSolver:
    solver = find_solver(name).build(settings)
    if not isinstance(solver, AgentSolver):
        raise InputError(f"{name!r} does not act step by step: use morl.solve, or a scalar agent")
    return solver


def run_solver(
    solver: Solver, task: Task, episodes: int = JUDGED_EPISODES, watch: Stopwatch | None = None
) -> tuple[SolutionSet, tuple[Checkpoint, ...]]:
    """The solver's final answer, and at each checkpoint the last given within those steps."""
    watch = watch or Stopwatch()
    with watch.running(), _seeded_global_generators(task.seed):
        solver.check(task.instance)
        log = _Log(task, "convex" if solver.seeks == "convex" else "pareto", episodes, watch)
        task.report = log.record
        for progress in solver.run(task):
            log.record(progress)
    if log.answer is None:
        raise InputError("the solver ended without an answer: yield policies or value vectors")
    return log.answer, log.at_checkpoints()


@contextlib.contextmanager
def _seeded_global_generators(seed: int) -> Iterator[None]:
    """Many libraries draw from these, and a run must not depend on those before it."""
    with contextlib.ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            afterwards.callback(torch.set_rng_state, torch.get_rng_state())
            torch.manual_seed(seed)
        yield


class _Log:
    def __init__(self, task: Task, kind: FrontKind, episodes: int, watch: Stopwatch) -> None:
        self.answer: SolutionSet | None = None
        self._task, self._kind, self._episodes, self._watch = task, kind, episodes, watch
        self._started = watch.seconds
        self._judged: dict[bytes | None, Evaluation] = {}
        self._nothing = SolutionSet(np.zeros((0, task.instance.n_objectives)), (), kind)
        self._entries = [self._entry(self._nothing, 0.0)]

    def record(self, progress: Progress) -> None:
        task, seconds = self._task, self._watch.seconds - self._started
        if not isinstance(progress, Progress):
            raise InputError(f"a Solver's run yields Progress, not {progress!r:.60}")
        if task.steps > task.budget:
            raise InputError(f"the solver took {task.steps:,} steps of a budget of {task.budget:,}")
        with self._watch.judging() as on_episode:
            self.answer = self._measure(progress, judge_of(task, self._episodes, on_episode))
        self._entries.append(self._entry(self.answer, seconds))

    def at_checkpoints(self) -> tuple[Checkpoint, ...]:
        taken = [entry.steps for entry in self._entries]
        return tuple(
            dataclasses.replace(self._entries[bisect.bisect_right(taken, steps) - 1], steps=steps)
            for steps in self._task.checkpoints
        )

    def _entry(self, answer: SolutionSet, seconds: float) -> Checkpoint:
        world = self._task.world
        return Checkpoint(
            steps=self._task.steps,
            seconds=seconds,
            values=answer.values,
            standard_errors=answer.standard_errors,
            claimed=answer.claimed,
            measured=answer.measured,
            online_reward=world.totals[ONLINE].copy(),
            online_steps=int(world.counters[STEPS]),
            episodes=int(world.counters[EPISODES]),
        )

    def _measure(self, progress: Progress, judge: Judge) -> SolutionSet:
        policies = progress.checked_policies()
        claimed = None if progress.claimed is None else self._claims(progress.claimed, policies)
        if policies:
            values, errors = stacked(self._evaluations(policies, judge))
            return SolutionSet(
                values, policies, self._kind, standard_errors=errors, claimed=claimed
            )
        if claimed is None:
            return self._online()
        if not len(claimed):
            return self._nothing
        claimed = checked_values(claimed, "the solver claimed")
        return SolutionSet(claimed, (), self._kind, claimed=claimed, measured=False)

    def _claims(self, given: Any, policies: tuple[Policy, ...]) -> Floats:
        claimed, d = np.array(given, dtype=float), self._task.instance.n_objectives
        shape = (len(policies) or len(np.atleast_1d(claimed)), d)
        if claimed.shape != shape and (claimed.size or policies):
            raise InputError(f"the solver claimed values of shape {claimed.shape}, not {shape}")
        return claimed

    def _evaluations(self, policies: tuple[Policy, ...], judge: Judge) -> list[Evaluation]:
        """A policy that is the same as at the last report is not played again."""
        known, self._judged, results = self._judged, {}, []
        for policy, digest in zip(policies, policy_digests(policies), strict=True):
            if digest is None or digest not in known:
                known[digest] = judge.measure(policy)
            self._judged[digest] = known[digest]
            results.append(known[digest])
        return results

    def _online(self) -> SolutionSet:
        totals, episodes = self._task.world.totals, self._task.world.counters[EPISODES]
        if episodes == 0:
            return self._nothing
        mean = checked_values(totals[[FINISHED]] / episodes, "its episodes earned")[0]
        scatter = (totals[FINISHED_SQUARES] / episodes - mean**2).clip(min=0)
        error = np.sqrt(scatter / (episodes - 1)) if episodes > 1 else np.full_like(mean, np.inf)
        return SolutionSet(mean[None], (), self._kind, standard_errors=error[None])


def judge_of(task: Task, episodes: int, on_episode: Callable[[], None]) -> Judge:
    return Judge(task.instance, episodes, derive_seed(task.seed, "judge"), on_episode=on_episode)


def stacked(results: list[Evaluation]) -> tuple[Floats, Floats | None]:
    """The values, and their standard errors unless all are exact."""
    values = checked_values(np.array([each.value for each in results]), "a policy earned")
    errors = np.array([each.standard_error for each in results])
    return values, None if all(each.exact for each in results) else errors
