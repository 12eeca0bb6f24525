"""Judges and stores the answers of a user's own training loop."""

import json
import numbers
import os
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, get_args

from numpy.typing import ArrayLike

from morl.core.files import PathLike
from morl.core.global_generators import global_generators_kept
from morl.core.instance import Instance
from morl.core.instance_files import as_instance
from morl.core.seeds import derive_seed, whole_number
from morl.core.solutions import FrontKind
from morl.core.solver import Criterion, Progress
from morl.errors import InputError, unknown_name
from morl.evaluation.answers import Answer
from morl.evaluation.sets import JUDGED_EPISODES, AnswerEvaluator
from morl.experiments import journals
from morl.experiments.aims import Aim
from morl.experiments.experiment import digest, optimum_key
from morl.experiments.jobs import OptimumJob, package_versions
from morl.experiments.journals import Heading, Journal
from morl.metrics.arrays import as_vector
from morl.recording.feedback import Feedback
from morl.recording.problems import (
    compute_once,
    domain_name,
    own_rules,
    problems_named,
    store_problem,
    writing,
)
from morl.results.store import ResultStore
from morl.solving.checkpoint import Checkpoint
from morl.solving.factories import plain
from morl.solving.fingerprints import domain_fingerprints
from morl.solving.running import checked_aim


class Recorder:
    """Judges the answers of your own training loop, and stores them as a run for `morl report`.

    Call it with the number of steps so far and an answer. Any number of processes may record into
    one folder, which `morl run` and `morl import` can share. A call is on the disk when it returns.

    Parameters
    ----------
    folder
        The results folder. References that it lacks are computed at once, and stored there.
    instance
        An instance, an instance file or a Gymnasium id. A list of instances is a test set: each
        answer is judged on all of them.
    solver, seed
        With the instances, `benchmark` and the utility, these name the run.
    benchmark
        The table's name, unless the folder's experiment has these instances in one of its own.
    settings : mapping, optional
        Shown in the report. A run cannot be resumed with other settings.
    gamma, kwargs
        For a Gymnasium id, which needs `gamma`.
    utility, criterion
        As for `optimal_policy`. They add the scores `utility` and `utility_regret`.
    ref_point : array-like of shape (d,), optional
        The hypervolume's, in the problem's own units.
    weights : int or array-like of shape (k, d), optional
        Those at which a `Conditioned` agent is judged, or their number.
    episodes
        Rollouts for each policy, where values must be estimated.
    references
        The kinds of reference to compute; `()` for none.
    resume
        Whether the calls of earlier starts of this run still count.

    Attributes
    ----------
    steps : int
        The most steps that the run has been recorded at, by this or an earlier start; else 0.

    Examples
    --------
    >>> import tempfile
    >>> instance = morl.instance_from_dict({"domain": "deep-sea-treasure"})
    >>> with morl.Recorder(tempfile.mkdtemp(), instance, solver="mine", seed=0) as record:
    ...     record(1000, morl.reference_front(instance).policies)["mul"]
    0.0
    """

    def __init__(
        self,
        folder: PathLike,
        instance: Instance | Iterable[Instance] | PathLike,
        *,
        solver: str,
        seed: int = 0,
        benchmark: str | None = None,
        settings: Mapping[str, Any] | None = None,
        gamma: float | None = None,
        kwargs: Mapping[str, Any] | None = None,
        utility: Any = None,
        criterion: Criterion | None = None,
        ref_point: ArrayLike | None = None,
        weights: int | ArrayLike | None = None,
        episodes: int = JUDGED_EPISODES,
        references: Sequence[FrontKind] = ("pareto", "convex"),
        resume: bool = True,
    ) -> None:
        for name, text in (
            ("solver", solver),
            ("benchmark", "-" if benchmark is None else benchmark),
        ):
            if not isinstance(text, str) or not text.strip():
                raise InputError(f"{name} must be a name, such as 'mine', not {text!r:.60}")
        kinds: list[Any] = [references]
        if isinstance(references, Iterable) and not isinstance(references, str):
            kinds = list(references)
        for kind in (kind for kind in kinds if kind not in get_args(FrontKind)):
            raise InputError(unknown_name("kind of reference", kind, get_args(FrontKind)))
        seed, episodes = whole_number("seed", seed), whole_number("episodes", episodes, minimum=2)
        # The script may change its working folder later.
        self._store = store = ResultStore(Path(folder).absolute())
        with global_generators_kept():
            instances, test_set = _instances(instance, gamma, kwargs)
            d, rules = instances[0].n_objectives, domain_fingerprints(instances)
            aim = Aim.read(utility, criterion, d, Path())
            judging = checked_aim(aim.function, aim.criterion) if aim else {}
            self._judges = [
                AnswerEvaluator(
                    each, derive_seed(each.id, solver, seed), episodes, weights=weights, **judging
                )
                for each in instances
            ]
            is_id = isinstance(instance, str) and not Path(instance).is_file()
            heading = Heading(
                source="recorded",
                solver=solver,
                seed=seed,
                benchmark=benchmark,
                domain=str(instance) if is_id else domain_name(instances[0]),
                references={name: {} for name in rules},
                rules=own_rules(instances, rules),
                test_set=test_set,
                ref_point=None
                if ref_point is None
                else as_vector(ref_point, "ref_point", d).tolist(),
                utility=aim.label if aim else None,
                criterion=aim.criterion if aim else None,
                utility_code=aim.code if aim else "",
                optima={name: optimum_key(name, rules[name], aim) for name in rules} if aim else {},
                settings=_as_json(settings),
                versions=package_versions(),
                resumes=bool(resume),
            )
            key = digest(sorted(rules), benchmark, solver, seed, heading.utility, heading.criterion)
            self._folder = store.journal_folder(key)
            earlier = journals.read_journal(self._folder) if resume else None
            _check_resumable(earlier, heading, self._folder)
            for each in instances:
                heading.references[each.id] = store_problem(store, each, rules[each.id], kinds)
                if aim:
                    job = OptimumJob(heading.optima[each.id], each.id, b"", aim.packed())
                    compute_once(store, job, each)
        self._heading, self._feedback = heading, Feedback(store, heading)
        self._form, self._latest = (d, aim is not None), Progress()
        self._earlier = earlier.calls if earlier else {}
        self.steps = max(self._earlier, default=0)
        self._log: Path | None = None
        self._reached, self._seconds, self._since = -1, 0.0, time.perf_counter()

    def __call__(self, steps: int, answer: Any) -> dict[str, float]:
        """Judge an answer and store it. It takes the place of any other at the same steps.

        Parameters
        ----------
        steps
            Your own count of the steps taken so far.
        answer
            Whatever a solver may yield: a list of policies, a `Conditioned` agent, an `(n, d)`
            array of claimed values, or one policy or vector, which joins those before it.

        Returns
        -------
        dict
            Floats, keyed as in `results.csv`; for a test set, the means over its instances. Scores
            that depend on other runs, such as losses against their union, are left out.
        """
        self._seconds += time.perf_counter() - self._since
        try:
            if isinstance(steps, numbers.Real) and not isinstance(steps, bool) and steps % 1 == 0:
                steps = int(steps)  # such as 1e5
            return self._record(whole_number("steps", steps), answer)
        finally:
            self._since = time.perf_counter()

    def _record(self, steps: int, given: Any) -> dict[str, float]:
        if self._earlier:
            self._take_up(steps)
        answer = Answer(*self._form)  # a new one, so that nothing stays of one that is refused
        answer.update(self._latest)
        with global_generators_kept():
            answer.update(given)
            progress = answer.progress()
            found = [judge.measure(self._judged_part(progress)) for judge in self._judges]
        checkpoints = [Checkpoint.of(each, steps, self._seconds) for each in found]
        with writing(self._store):
            if self._log:
                journals.append(self._log, checkpoints)
            else:
                if self._heading.resumes:  # another process may have begun this run meanwhile
                    begun = journals.read_journal(self._folder)
                    _check_resumable(begun, self._heading, self._folder)
                self._log = journals.start_log(self._folder, self._heading, [checkpoints])
            if steps >= self.steps:
                journals.save_policies(self._folder, steps, found[0].policies)
        self._latest = progress
        self.steps, self._reached = max(self.steps, steps), max(self._reached, steps)
        return self._feedback.scores(checkpoints)

    def _take_up(self, steps: int) -> None:
        """Go on from the time and the claims of the last call before these steps."""
        if before := [call for count, call in self._earlier.items() if count < steps]:
            last = next(iter(before[-1].values()))
            self._seconds += last.seconds
            if not last.measured:
                self._latest = Progress(claimed=last.values)
        self._earlier = {}

    def _judged_part(self, progress: Progress) -> Progress:
        if not progress.policies and progress.claimed is None:
            raise InputError("there is no answer to record: give policies, or value vectors")
        if len(self._judges) == 1:
            return progress
        if not progress.policies and progress.claimed is not None and len(progress.claimed):
            raise InputError(
                "only policies can be judged on a test set: give those, or morl.Conditioned(act). "
                "For values of your own, use a Recorder for each instance"
            )
        return Progress(progress.policies)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None and 0 <= self._reached < self.steps:
            warnings.warn(
                f"this start ended at {self._reached:,} steps, but an earlier one reached "
                f"{self.steps:,}, and the report takes that answer as the last; resume=False "
                "starts a run afresh",
                stacklevel=2,
            )


def _instances(
    given: Any, gamma: float | None, kwargs: Mapping[str, Any] | None
) -> tuple[list[Instance], bool]:
    """The distinct instances, and whether they are a test set."""
    if isinstance(given, str | os.PathLike):
        if gamma is None and not Path(given).is_file():
            raise InputError(f"there is no file {given}, and a Gymnasium id needs gamma=, as 0.99")
        found = problems_named(Path(given), gamma, kwargs=dict(kwargs or {}))
        listed = len(found) > 1
    elif gamma is not None or kwargs:
        raise InputError("gamma and kwargs are for a Gymnasium id: an instance has its own")
    else:
        listed = isinstance(given, Iterable) and not isinstance(given, Instance | Mapping)
        found = list(map(as_instance, given if listed else [given]))
    if not found:
        raise InputError("the list of instances is empty: give at least one")
    for name in "n_objectives", "gamma":
        if len(seen := sorted({getattr(each, name) for each in found})) > 1:
            raise InputError(f"the instances of a test set must agree in {name}, not have {seen}")
    return list(dict.fromkeys(found)), listed


def _as_json(settings: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise InputError(f"settings must be a dict, such as vars(args), not {settings!r:.60}")
    return plain(dict(settings or {}))


def _check_resumable(earlier: Journal | None, heading: Heading, folder: Path) -> None:
    if earlier is None:
        return
    old, new = earlier.heading.settings, heading.settings
    differences = [
        f"{key} = {old.get(key)!r}, not {new.get(key)!r}"
        for key in old | new
        if json.dumps(old.get(key), sort_keys=True) != json.dumps(new.get(key), sort_keys=True)
    ]
    for name, what in (
        ("rules", "other rules"),
        ("optima", "another utility"),
        ("judge", "an earlier judge"),
    ):
        if getattr(earlier.heading, name) != getattr(heading, name):
            differences.append(what)
    if differences:
        raise InputError(
            f"{heading.solver!r} with seed {heading.seed} was recorded in {folder} with "
            f"{differences[0]}: give the solver another name, or start afresh with resume=False"
        )
