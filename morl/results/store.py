"""A results folder. Each file is written whole, or grows by one process, so it needs no locks."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from morl.core import archives
from morl.core.files import PathLike, write_atomically
from morl.core.instance import Instance
from morl.core.policy import Policy
from morl.errors import InputError
from morl.results import logs, migrations, plans
from morl.results.assembly import assemble, places_of
from morl.results.keys import EVALUATOR_VERSION
from morl.results.problems import ProblemStore
from morl.results.records import BenchmarkRecord, InstanceRecord, Optimum, Results, Run
from morl.results.sources import save_source
from morl.solving.inputs import unchanged


class ResultStore:
    """Runs by key, the plans that list them, and the `problems` that they were made on.

    The runs in `runs/` count while a plan lists them. Those in `recorded/` always count.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self.problems = ProblemStore(self.folder)

    @property
    def has_plan(self) -> bool:
        """Whether an experiment has been run here."""
        with self._reading():
            return bool(plans.read_plans(self.folder))

    def read(self) -> Results:
        """All the runs that count, each with its labels."""
        with self._reading():
            planned, outside = plans.read_plans(self.folder), self.recorded()
            if not planned and not any(each.runs or each.faults for each in outside):
                raise InputError(
                    f"{self.folder} holds no results: give the --out folder of `morl run` or "
                    "`morl import`, or one that a Recorder has been called on"
                )
            return assemble(self.problems, planned, self._planned, outside)

    def setting(self, run: Run) -> tuple[BenchmarkRecord, list[InstanceRecord]]:
        """What a run that is made elsewhere is scored against, with its instances in its order."""
        with self._reading():
            contents = plans.merged(plans.read_plans(self.folder), functools.cache(self.runs))
            places = places_of(self.problems, contents, self.planned_references(), [run])
            benchmark, ids = places.benchmark_for(run)
            return self.problems.benchmark_record(benchmark, places.references, []), [
                self.problems.instance_record(name, places.references[name], "", [])
                for name in ids.values()
            ]

    def planned_references(self) -> plans.References:
        with self._reading():
            return plans.references_in(plans.read_plans(self.folder), self.problems)

    def recorded(self) -> list[logs.History]:
        return [logs.read_history(each) for each in sorted(self.folder.glob("recorded/*/"))]

    def recorded_folder(self, key: str) -> Path:
        return self.folder / "recorded" / key

    def has_old_run(self, key: str) -> bool:
        return self._run_folder(key).with_suffix(".npz").is_file()

    def runs(self, key: str) -> list[Run]:
        """A planned training's run on each of its instances; none unless all of it is whole."""
        with self._reading():
            return self._planned(key).runs

    def _planned(self, key: str) -> logs.History:
        history = logs.read_history(folder := self._run_folder(key))
        if not history.logs and self.has_old_run(key):
            history.runs.extend(migrations.old_run(folder.with_suffix(".npz"), history.faults))
        return dataclasses.replace(history, runs=[]) if history.faults else history

    def holds(self, runs: Sequence[Run], own_code: bool) -> bool:
        """Whether stored runs are what would be made now. Their key vouches for the rest.

        `own_code` says whether the user's code had a part in them.
        """
        if (file := self._policies_file(runs[0].key)) and not archives.read_header(file, True):
            return False
        if runs[0].origin.evaluator < EVALUATOR_VERSION:
            return migrations.still_holds(runs, own_code)
        return runs[0].origin.evaluator == EVALUATOR_VERSION and unchanged(runs[0].origin.files)

    def save_runs(self, runs: Sequence[Run], policies: bytes | None = None) -> None:
        """Store a planned training. `policies` is from `policies_file`."""
        log = logs.log_path(self._run_folder(runs[0].key), 1)
        if policies:
            write_atomically(log.with_suffix(".npz"), policies)
        write_atomically(log, logs.log_text(runs))
        self.problems.forget_failure(runs[0].key)

    def save_plan(self, plan: plans.Plan, inputs: Mapping[str, bytes]) -> None:
        """Also write `experiment.toml` and the files that it needs."""
        source_file = save_source(self.folder, plan["source"], inputs)
        plans.save_plan(self.folder, plan | {"source_file": source_file})

    def instance(self, instance_id: str) -> Instance:
        with self._reading():
            return self.problems.instance(instance_id)

    def optimal_policy(self, optimum: Optimum) -> Policy | None:
        return self.problems.optimal_policy(optimum)

    def policies(self, key: str) -> tuple[Policy, ...]:
        """Row for row with the last checkpoint's values; none if they are not made of arrays."""
        if (latest := (history := logs.read_history(self.recorded_folder(key))).latest) is None:
            return archives.read_policies(file) if (file := self._policies_file(key)) else ()
        file = latest.path.with_suffix(".npz")
        file = file.with_name(migrations.POLICIES) if latest.heading["format"] == 1 else file
        # A kill may have come between the last checkpoint and its policies.
        current = (archives.read_header(file) or {}).get("steps") == history.runs[0].budget
        return archives.read_policies(file) if current else ()

    def _policies_file(self, key: str) -> Path | None:
        log = logs.log_path(folder := self._run_folder(key), 1)
        old = folder.with_suffix(".npz")
        file = log.with_suffix(".npz") if log.is_file() else migrations.old_policies_file(old)
        return file if file.is_file() else None

    def _run_folder(self, key: str) -> Path:
        return self.folder / "runs" / key

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"cannot write to {self.folder}: {error.strerror or error}. "
                "What was stored is kept, and the same command resumes"
            ) from error

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{self.folder} is damaged ({error!r}): run the experiment again to mend it"
            ) from None


def policies_file(steps: int, policies: Sequence[Policy]) -> bytes | None:
    """The stored form of the policies at a run's last checkpoint, if it has any."""
    return archives.encode({"format": logs.FORMAT, "steps": steps}, policies) if policies else None
