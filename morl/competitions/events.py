"""A competition's events, and the instances that a secret seed gives each of them."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import Field

from morl.competitions.secret import SECRET_FORMAT
from morl.core.instance import Instance
from morl.core.seeds import derive_seed
from morl.core.settings import Settings
from morl.errors import InputError, unknown_name
from morl.experiments.experiment import Benchmark, Experiment
from morl.experiments.problems import Problems

Phase: TypeAlias = Literal["proving", "testing"]
PHASES: tuple[Phase, ...] = get_args(Phase)

_DEFAULTS_OF_FORMAT_1 = {"octopus": {"clip_actions": False}}
"""A competition keeps the instances that it was opened with, though these defaults have changed."""


class EventKeys(Settings):
    """`proving` and `testing` change the family's parameters in an altered event.

    `per_episode` divides the sum of rewards by the episodes, for domains such as Keepaway in which
    the sum over a fixed number of decisions says little.
    """

    framework: Literal["generalised", "altered", "unknown"] = "generalised"
    per_episode: bool = False
    proving: dict[str, Any] = Field(default_factory=dict)
    testing: dict[str, Any] = Field(default_factory=dict)


class CompetitionKeys(Settings):
    """An experiment's `[competition]` table. Each `[[benchmarks]]` table is an event."""

    instances: int = Field(5, ge=1, le=10_000)
    proving_runs: int = Field(1, ge=1)
    period_days: float = Field(7, gt=0)
    time_limit: Annotated[float, Field(gt=0)] | None = None
    events: dict[str, EventKeys] = Field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Event:
    benchmark: Benchmark
    keys: EventKeys
    count: int
    format: int

    @property
    def label(self) -> str:
        return self.benchmark.label

    @property
    def steps(self) -> int:
        return self.benchmark.checkpoints[-1]

    @property
    def training(self) -> tuple[Instance, ...]:
        """The public instances."""
        count = {"generalised": None, "altered": 1, "unknown": 0}[self.keys.framework]
        return tuple(self._as_opened(each, {}) for each in self.benchmark.instances[:count])

    @property
    def multi_objective(self) -> bool:
        return self.benchmark.instances[0].n_objectives > 1

    def instances(self, phase: Phase, secret: str) -> list[Instance]:
        family = self.benchmark.family
        assert family
        changes, seed = getattr(self.keys, phase), derive_seed(secret, self.label, phase)
        count = 1 if self.keys.framework == "altered" else self.count
        drawn = family.replace(**changes).sample(count, seed)
        return [self._as_opened(each, changes) for each in drawn]

    def _as_opened(self, instance: Instance, changes: dict[str, Any]) -> Instance:
        if self.format > 1 or instance.domain not in _DEFAULTS_OF_FORMAT_1:
            return instance
        assert self.benchmark.family
        given = self.benchmark.family.fixed | changes
        defaults = _DEFAULTS_OF_FORMAT_1[instance.domain]
        return instance.replace(**{key: defaults[key] for key in defaults.keys() - given})


def read_events(
    experiment: Experiment, format: int = SECRET_FORMAT
) -> tuple[CompetitionKeys, list[Event]]:
    """Check an experiment as a competition, reporting every problem with its key."""
    problems = Problems()
    keys = problems.settings("competition", CompetitionKeys, experiment.competition or {})
    labels = [benchmark.label for benchmark in experiment.benchmarks]
    for label in keys.events.keys() - labels:
        problems.add("competition.events", unknown_name("event", label, labels))
    events = [
        Event(each, keys.events.get(each.label, EventKeys()), keys.instances, format)
        for each in experiment.benchmarks
    ]
    for event in events:
        for phase in PHASES:
            with problems.at(f"competition.events.{event.label}"):
                if event.benchmark.family is None:
                    raise InputError(
                        "an event needs a `domain`, from which to draw secret instances"
                    )
                if bool(getattr(event.keys, phase)) != (event.keys.framework == "altered"):
                    raise InputError(f"an altered event, and no other, needs changes for {phase}")
                if format > 1 and _needs_per_episode(event):
                    raise InputError(
                        "Keepaway's plain sum of rewards favours slow passes: give per_episode = "
                        "true, or false if you want that sum"
                    )
                altered = event.benchmark.family.replace(**getattr(event.keys, phase))
                if (altered.instance(0).n_objectives > 1) != event.multi_objective:
                    raise InputError(f"{phase} may not change between one objective and several")
    problems.raise_any(experiment.name)
    return keys, events


def _needs_per_episode(event: Event) -> bool:
    keepaway = event.benchmark.instances[0].domain == "keepaway" and not event.multi_objective
    return keepaway and "per_episode" not in event.keys.model_fields_set
