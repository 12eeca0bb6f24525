"""What an experiment produced, as plain data for reports. Metrics are computed from it later."""

from dataclasses import dataclass, field
from typing import Any, Literal

from morl.core.arrays import Floats
from morl.core.solutions import FrontKind


@dataclass(frozen=True, eq=False, slots=True)
class Checkpoint:
    """A solver's answer after some steps.

    Attributes
    ----------
    steps
        The checkpoint's nominal count, so that runs line up. A solver that ends early, or takes no
        steps, has its final answer at all remaining checkpoints.
    seconds
        The solver's time so far, without the judge's.
    values : (n, d)
        As the judge measured them, unless `measured` is false. There may be none.
    standard_errors : (n, d) or None
        None if the values are exact, or only claimed.
    claimed : (n, d) or None
        What the solver believed, row for row.
    online_reward : (d,)
        The plain sum of all rewards in the `online_steps` real steps taken so far.
    episodes
        The number of real episodes finished so far.
    """

    steps: int
    seconds: float
    values: Floats
    standard_errors: Floats | None
    claimed: Floats | None
    measured: bool
    online_reward: Floats
    online_steps: int
    episodes: int


@dataclass(frozen=True, eq=False, slots=True)
class RunRecord:
    """One solver on one instance with one seed.

    Attributes
    ----------
    key
        Names the stored run. Two benchmarks that share an instance share its runs' keys.
    benchmark, instance, solver
        The benchmark's label, the instance's id, and the solver's label.
    settings
        All of the solver's settings, defaults included.
    versions
        Of Python and the packages that made the run.
    """

    key: str
    benchmark: str
    instance: str
    solver: str
    solver_name: str
    settings: dict[str, Any]
    seeks: str
    access: str
    seed: int
    budget: int
    checkpoints: tuple[Checkpoint, ...]
    versions: dict[str, str]


@dataclass(frozen=True, eq=False, slots=True)
class ReferenceRecord:
    """A reference front. `error` is a certified bound: 0 is exact, and infinity is unproven."""

    values: Floats
    kind: FrontKind
    error: float
    source: Literal["computed", "declared"]
    method: str


@dataclass(frozen=True, eq=False, slots=True)
class InstanceRecord:
    """An instance and its reference fronts.

    Attributes
    ----------
    data
        The instance's JSON form.
    origin : (d,)
        A value that no policy falls below; it may hold minus infinity.
    references
        A kind is absent where none can be had, and `reference_note` then says why.
    """

    id: str
    data: dict[str, Any]
    objectives: tuple[str, ...]
    gamma: float
    origin: Floats
    references: dict[FrontKind, ReferenceRecord]
    reference_note: str = ""


@dataclass(frozen=True, slots=True)
class BenchmarkRecord:
    """A batch of instances, with the parameters that were given or swept and the instances' ids."""

    label: str
    parameters: dict[str, Any]
    instances: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Failure:
    """A run without a result."""

    benchmark: str
    instance: str
    solver: str
    seed: int
    reason: str


@dataclass(frozen=True, eq=False, slots=True)
class Results:
    """All that is stored for the latest experiment run in a folder, in the experiment's order.

    Attributes
    ----------
    source
        The experiment's TOML text.
    study
        Names the sections that the report adds for this experiment.
    failures
        Runs that raised, ran out of time or lost their worker. They are tried again next time.
    unsupported
        Runs that the solver refused before it started.
    missing
        The number of runs not yet made.
    """

    name: str
    source: str
    study: str | None
    benchmarks: list[BenchmarkRecord]
    instances: dict[str, InstanceRecord]
    runs: list[RunRecord]
    failures: list[Failure] = field(default_factory=list)
    unsupported: list[Failure] = field(default_factory=list)
    missing: int = 0
    description: str = ""
