"""A user's generator `solve(env, steps, seed, **settings)` as a solver."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from morl.core.settings import SettingsError
from morl.core.solver import Progress, Solver, Task
from morl.envs.single import Environment
from morl.envs.tasks import BudgetSpent, task_environment
from morl.errors import InputError, UnsupportedError, unknown_name
from morl.evaluation.answers import Answer

_ACCEPTED = {
    "seeks": ("pareto", "convex", "scalar", "utility"),
    "access": ("interaction", "forward model", "full model"),
}


UTILITY_KEYS = ("utility", "criterion")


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

    The function refuses an instance by raising `UnsupportedError` before its first step. It gets
    the task's `utility` and `criterion` if it has parameters of those names that no setting fills.
    """

    name: ClassVar[str] = "function"
    generalises: ClassVar[bool] = True

    function: Any = Field(exclude=True)
    given: dict[str, Any]

    seeks: ClassVar[Any] = property(lambda self: getattr(self.function, "seeks", "pareto"))
    access: ClassVar[Any] = property(lambda self: getattr(self.function, "access", "interaction"))
    version: ClassVar[Any] = property(lambda self: getattr(self.function, "version", 1))

    @property
    def settings(self) -> dict[str, Any]:
        """All of them, with the function's defaults."""
        parameters = setting_parameters(self.function).values()
        named = {
            each.name: each.default
            for each in parameters
            if each.kind != each.VAR_KEYWORD
            and not (each.name in UTILITY_KEYS and each.default is each.empty)
        }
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
        answer = Answer(task.instance.n_objectives, single=self.seeks == "utility")

        def at_checkpoint() -> None:
            if answer.given:
                task.report(answer.progress())

        try:
            for item in self._call(task_environment(task, at_checkpoint), task):
                answer.update(item)
        except BudgetSpent:
            if not answer.given:
                raise InputError(
                    f"the solver went past its {task.budget:,} steps before it yielded anything: "
                    "stop at the budget, or yield as you go"
                ) from None
        if answer.given:
            yield answer.progress()

    def _utility_arguments(self, task: Task) -> dict[str, Any]:
        parameters = setting_parameters(self.function)
        asked = [key for key in UTILITY_KEYS if key in parameters and key not in self.given]
        if task.utility is not None:
            # The user's own function, which may also take a single return.
            utility = getattr(task.utility, "function", task.utility)
            return {key: utility if key == "utility" else task.criterion for key in asked}
        if missing := [key for key in asked if key not in self.settings]:
            raise UnsupportedError(f"the solver asks for a {missing[0]}, and none is given")
        return {}

    def _call(self, env: Environment, task: Task) -> Iterator[Any]:
        parameters = inspect.signature(self.function).parameters
        args: list[Any] = [env]
        keywords = {**self._utility_arguments(task), **self.given}
        for name, value in (("steps", task.budget), ("seed", task.seed)):
            if name in parameters and parameters[name].kind != inspect.Parameter.POSITIONAL_ONLY:
                keywords[name] = value
            else:
                args.append(value)
        result = self.function(*args, **keywords)
        return result if isinstance(result, Iterator) else iter([] if result is None else [result])
