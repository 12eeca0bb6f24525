"""The tasks that a Polyathlon can disguise."""

from functools import cache
from typing import Any, Literal, get_args

from morl.core.family import Family
from morl.core.instance import Instance, ScalarInstance
from morl.core.instance_files import as_instance
from morl.core.registry import DOMAINS

TaskName = Literal[
    "acrobot",
    "associative-bandit",
    "bandit",
    "cart-pole",
    "cat-mouse",
    "grid-world",
    "mountain-car",
    "pole-swing-up",
    "puddle-world",
]
TASK_NAMES: tuple[TaskName, ...] = get_args(TaskName)

_VARIANTS = {
    "acrobot": "plain",
    "associative-bandit": "associative",
    "cat-mouse": "continuous",
    "mountain-car": "plain",
}


@cache
def task_family(name: TaskName) -> Family[Any]:
    keys: dict[str, Any] = {"variant": _VARIANTS[name]} if name in _VARIANTS else {}
    return DOMAINS[name.removeprefix("associative-")](**keys)


@cache
def example_task(name: TaskName) -> Instance:
    example: Instance = task_family(name).instance(0)
    return example


def as_task(given: Any) -> ScalarInstance:
    """An instance, or its JSON form, if it can be disguised."""
    task = as_instance(given)
    if task.domain not in TASK_NAMES or not isinstance(task, ScalarInstance):
        accepted = ", ".join(name for name in TASK_NAMES if name != "associative-bandit")
        raise ValueError(f"{task.domain!r} cannot be disguised (accepted: {accepted})")
    if getattr(task, "variant", None) == "discrete":
        raise ValueError("discrete Cat-Mouse cannot be disguised: use variant='continuous'")
    for key in ("horizon", "gamma", "vector_reward"):
        if getattr(task, key) != type(task).model_fields[key].default:
            raise ValueError(f"the task's {key} has no effect: only the Polyathlon's own counts")
    return task


def variable_count(task: Instance) -> int:
    """The simple bandit, whose observation is constant, has none."""
    return sum(task.simulator.observation_space.shape or ())
