"""What an experiment produced, as plain data for reports. Metrics are computed from it later."""

from dataclasses import dataclass, field
from typing import Any

from morl.core.arrays import Floats
from morl.core.solutions import FrontKind, Reference
from morl.solving.checkpoint import Checkpoint


@dataclass(frozen=True, eq=False, slots=True)
class Run:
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
    source
        `"run"` if we ran it, `"shipped"` with the package, `"recorded"` from a user's own loop, or
        `"imported"` from files.
    test_set
        Whether it was recorded on several instances at once, so that one agent met them all.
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
    source: str = "run"
    test_set: bool = False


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
    missed_aims
        The warnings of references that missed their aim, or could not be certified.
    random_value
        With one objective: what uniformly random actions earn, where that is known.
    """

    id: str
    data: dict[str, Any]
    objectives: tuple[str, ...]
    gamma: float
    origin: Floats
    references: dict[FrontKind, Reference]
    reference_note: str = ""
    missed_aims: tuple[str, ...] = ()
    random_value: float | None = None


@dataclass(frozen=True, slots=True)
class Optimum:
    """The best utility on an instance, as `optimal_policy` found it. `key` names its policy."""

    key: str
    utility: float
    error: float
    standard_error: float
    method: str


@dataclass(frozen=True, slots=True)
class BenchmarkRecord:
    """A batch of instances, with the parameters that were given or swept and the instances' ids.

    Attributes
    ----------
    ref_point
        The hypervolume's, if the user chose one.
    split, test_set
        Where solvers learnt from a training set: `"train"` and `"seen"` for a sample of it, or
        `"test"` with `"unseen"` or the label of a further set.
    trained, training_size
        The benchmarks that agree in both share their solvers' runs.
    utility, criterion
        The utility's name, and `"esr"` or `"ser"`.
    optima
        By instance id. One is absent where it cannot be had, and `optimum_note` then says why.
    """

    label: str
    parameters: dict[str, Any]
    instances: tuple[str, ...]
    ref_point: tuple[float, ...] | None = None
    split: str | None = None
    test_set: str | None = None
    trained: str | None = None
    training_size: int | None = None
    utility: str | None = None
    criterion: str | None = None
    optima: dict[str, Optimum] = field(default_factory=dict)
    optimum_note: str = ""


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
    damaged
        Runs that have lost checkpoints to a damaged file. Those that are whole still count.
    missing
        The number of runs not yet made.
    outdated
        The folder was last run with an earlier version of the judge.
    report
        The experiment's `[report]` table.
    """

    name: str
    source: str
    study: str | None
    benchmarks: list[BenchmarkRecord]
    instances: dict[str, InstanceRecord]
    runs: list[Run]
    failures: list[Failure] = field(default_factory=list)
    unsupported: list[Failure] = field(default_factory=list)
    damaged: list[Failure] = field(default_factory=list)
    missing: int = 0
    description: str = ""
    outdated: bool = False
    report: dict[str, Any] = field(default_factory=dict)
