"""One task in one disguise."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from morl.benchmarks.common.keys import real_box
from morl.benchmarks.mountain_car.instance import MountainCarInstance
from morl.benchmarks.polyathlon.features import NOISY, Feature
from morl.benchmarks.polyathlon.tasks import TASK_NAMES, as_task, example_task, variable_count
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DECLARED_REWARD = 100.0
"""Wider than any drawn task needs, so that the reward space gives none of them away."""

Task = Annotated[
    ScalarInstance, PlainValidator(as_task), PlainSerializer(lambda task: task.to_dict())
]


class PolyathlonInstance(ScalarInstance):
    """A task behind observations in [0, 1]. The default is Mountain Car, barely disguised.

    Attributes
    ----------
    features
        The observation. Its variables are the task's own, scaled from their bounds to [0, 1].
    actions
        The task's action for each of the Polyathlon's.
    """

    domain: ClassVar[str] = "polyathlon"

    task: Task = MountainCarInstance.model_validate({})
    features: tuple[Feature, ...] = Field(
        (Feature(form="plain", of=(0,)), Feature(form="plain", of=(1,)))
        + (Feature(form="zero"),) * 4,
        min_length=1,
    )
    actions: tuple[int | Literal["random"], ...] = Field((0, 1, 2, 1, 1, 1), min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        variables = [number for feature in self.features for number in feature.of]
        actions = [action for action in self.actions if action != "random"]
        for what, used, count in (
            ("variable", variables, variable_count(self.task)),
            ("action", actions, self.task.simulator.n_actions),
        ):
            for number in used:
                if not 0 <= number < count:
                    raise ValueError(
                        f"the task has no {what} {number}: it has {count}, numbered from 0"
                    )
        return self

    def _identity(self) -> dict[str, Any]:
        return {**super()._identity(), "task": self.task.id}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.polyathlon.rules import RANDOM, TASK_RULES, Params
        from morl.core.compile.kernel import rules_of

        task = self.task.simulator
        examples = [example_task(name).simulator.params for name in TASK_NAMES]
        by_rules = {rules_of(params): params for params in (*examples, task.params)}
        seen = task.observation_space
        bounds = [seen.low, seen.high] if isinstance(seen, spaces.Box) else [[0.0], [1.0]]
        actions = [RANDOM if action == "random" else action for action in self.actions]
        noisy = any(feature.form in NOISY for feature in self.features)
        return Simulator(
            params=Params(
                tasks=tuple(by_rules[module] for module in TASK_RULES),
                task=TASK_RULES.index(rules_of(task.params)),
                bounds=np.column_stack(bounds),
                weights=self.task.reward_weights,
                features=np.array([feature.row for feature in self.features], dtype=np.int64),
                actions=np.array(actions, dtype=np.int64),
                n_task_actions=task.n_actions,
            ),
            state_size=task.observation_size + task.n_parts + task.state_size,
            observation_space=real_box(np.zeros(len(self.features)), np.ones(len(self.features))),
            action_space=spaces.Discrete(len(actions)),
            reward_low=np.minimum(task.reward_space.low, -_DECLARED_REWARD),
            reward_high=np.maximum(task.reward_space.high, _DECLARED_REWARD),
            deterministic=task.deterministic and not noisy and RANDOM not in actions,
            noisy_observations=noisy,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        self.task.draw(ax, state[-self.task.simulator.state_size :])

    def draw_route(self, ax: "Axes", states: Array, color: str, lane: float = 0.0) -> None:
        self.task.draw_route(ax, states[:, -self.task.simulator.state_size :], color, lane)
