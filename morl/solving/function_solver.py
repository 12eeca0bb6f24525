"""A user's generator `solve(env, steps, seed, **settings)` as a solver."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from morl.core.policy import Policy, as_policy
from morl.core.settings import SettingsError
from morl.core.solver import Progress, Solver, Task
from morl.envs.single import Environment
from morl.errors import InputError, unknown_name
from morl.metrics import pareto_front
from morl.solving.environment import solver_environment

_ACCEPTED = {
    "seeks": ("pareto", "convex", "scalar"),
    "access": ("interaction", "forward model", "full model"),
}


class BudgetSpent(BaseException):
    """Ends a function that steps past its budget; its `except Exception` must not catch this."""


def setting_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The function's parameters after the environment, the budget and the seed."""
    signature = inspect.signature(function)
    for args, keywords in (((0, 0, 0), {}), ((0, 0), {"seed": 0}), ((0,), {"steps": 0, "seed": 0})):
        try:
            given = signature.bind_partial(*args, **keywords).arguments
        except TypeError:
            continue
        return {
            name: each
            for name, each in signature.parameters.items()
            if each.kind is each.VAR_KEYWORD
            or (name not in given and each.kind is not each.VAR_POSITIONAL)
        }
    raise InputError(f"a solver takes (env, steps, seed), but this one takes {signature}")


class FunctionSolver(Solver):
    """Adapts a function, whose optional attributes `seeks`, `access` and `version` describe it.

    The function refuses an instance by raising `UnsupportedError` before its first step.
    """

    name: ClassVar[str] = "function"

    function: Any = Field(exclude=True)
    given: dict[str, Any]

    seeks: ClassVar[Any] = property(lambda self: getattr(self.function, "seeks", "pareto"))
    access: ClassVar[Any] = property(lambda self: getattr(self.function, "access", "interaction"))
    version: ClassVar[Any] = property(lambda self: getattr(self.function, "version", 1))

    @property
    def settings(self) -> dict[str, Any]:
        """All of them, with the function's defaults."""
        parameters = setting_parameters(self.function).values()
        named = {each.name: each.default for each in parameters if each.kind != each.VAR_KEYWORD}
        return {**named, **self.given}

    @model_validator(mode="after")
    def _check_it_can_be_called(self) -> Self:
        known = setting_parameters(self.function)
        missing = [key for key, value in self.settings.items() if value is inspect.Parameter.empty]
        problems = [(key, "is required") for key in missing]
        if all(each.kind != each.VAR_KEYWORD for each in known.values()):
            problems += [("", unknown_name("key", k, known)) for k in self.given if k not in known]
        problems += [
            ("", unknown_name(f"value of {key}", getattr(self, key), accepted))
            for key, accepted in _ACCEPTED.items()
            if getattr(self, key) not in accepted
        ]
        if problems:
            raise SettingsError(problems)
        return self

    def run(self, task: Task) -> Iterator[Progress]:
        """The function's latest answer is reported just before it passes each checkpoint."""
        answer = _Answer(task.instance.n_objectives)
        ahead = list(reversed(task.checkpoints))

        def before_step() -> None:
            if task.steps >= task.budget:
                raise BudgetSpent
            if task.steps >= ahead[-1]:
                ahead.pop()
                if answer.given:
                    task.report(answer.progress())

        try:
            for item in self._call(solver_environment(task, before_step), task):
                answer.update(item)
        except BudgetSpent:
            if not answer.given:
                raise InputError(
                    f"the solver went past its {task.budget:,} steps before it yielded anything: "
                    "stop at the budget, or yield as you go"
                ) from None
        if answer.given:
            yield answer.progress()

    def _call(self, env: Environment, task: Task) -> Iterator[Any]:
        parameters = inspect.signature(self.function).parameters
        args: list[Any] = [env]
        keywords = dict(self.given)
        for name, value in (("steps", task.budget), ("seed", task.seed)):
            if name in parameters and parameters[name].kind != inspect.Parameter.POSITIONAL_ONLY:
                keywords[name] = value
            else:
                args.append(value)
        result = self.function(*args, **keywords)
        return result if isinstance(result, Iterator) else iter([] if result is None else [result])


class _Answer:
    """A collection replaces the answer. One policy or vector joins it, unless d = 1."""

    def __init__(self, n_objectives: int) -> None:
        self.given = False
        self._d = n_objectives
        self._latest = Progress()
        self._policies: list[Policy] = []
        self._vectors: list[Any] = []

    def update(self, item: Any) -> None:
        self.given = True
        if (policy := as_policy(item)) is not None:
            self._join(self._policies, policy)
            return
        if item is None or isinstance(item, Progress):
            self._replace(Progress(item.checked_policies(), item.claimed) if item else Progress())
            return
        is_collection = isinstance(item, Iterable) and getattr(item, "ndim", 1) > 0
        members = list(item) if is_collection and not isinstance(item, str | dict) else [item]
        policies = [each for each in map(as_policy, members) if each is not None]
        if policies and len(policies) == len(members):
            self._replace(Progress(policies))
            return
        values = self._numbers(members, item)
        if values.ndim == 1 and len(values) == self._d:
            self._join(self._vectors, values)
        else:
            self._replace(Progress(claimed=values.reshape(-1, self._d)))

    def _numbers(self, members: list[Any], item: Any) -> Any:
        try:
            values = np.array(members, dtype=float)
            rows = values.shape[1:] == (self._d,) or (values.ndim == 1 and self._d == 1)
            if rows or values.shape in ((self._d,), (0,)):
                return values
        except (TypeError, ValueError):
            pass
        raise InputError(
            f"the solver yielded {item!r:.80}: yield policies, or vectors of {self._d} numbers"
        )

    def _replace(self, progress: Progress) -> None:
        self._latest, self._policies, self._vectors = progress, [], []

    def _join(self, joined: list[Any], item: Any) -> None:
        if self._d == 1:
            self._latest = Progress()
            joined.clear()
        joined.append(item)

    def progress(self) -> Progress:
        latest = self._latest
        if self._policies:
            everyone = {id(getattr(p, "source", p)): p for p in (*latest.policies, *self._policies)}
            return Progress(list(everyone.values()))
        if self._vectors and not latest.policies:
            earlier = () if latest.claimed is None else latest.claimed
            self._replace(Progress(claimed=pareto_front([*earlier, *self._vectors])))
        return self._latest
