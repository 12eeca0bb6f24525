"""A results folder. Each file is written whole, or grows by one process, so it needs no locks."""

import contextlib
import functools
import hashlib
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from morl.core.files import PathLike, check_format, read_text, write_atomically
from morl.core.instance import Instance
from morl.core.instance_files import instance_from_dict
from morl.core.policy import Policy
from morl.core.solutions import FrontKind, Reference
from morl.errors import InputError
from morl.experiments import journals, result_files
from morl.experiments.experiment import JUDGE_VERSION
from morl.experiments.placing import Places
from morl.experiments.result_files import FORMAT
from morl.results.records import (
    BenchmarkRecord,
    Failure,
    InstanceRecord,
    Optimum,
    Results,
    Run,
)
from morl.solving.checkpoint import Checkpoint

RUNS, REFERENCES = "runs", "references"

_RUN_FIELDS = (
    "instance",
    "solver_name",
    "settings",
    "seeks",
    "access",
    "seed",
    "budget",
    "versions",
)


class ResultStore:
    """Runs, references and instances by key, and `plan.json`, which lists the latest experiment's.

    Runs of earlier experiments stay, and are used again when a plan names them. Recorded and
    imported runs are in no plan, and always count.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)

    @functools.cached_property
    def _plan(self) -> dict[str, Any]:
        if (self.folder / "plan.json").is_file():
            return self._json("plan.json")
        return {
            **{"name": self.folder.resolve().name, "description": "", "source": "", "study": None},
            **{"judge": JUDGE_VERSION, "benchmarks": [], "references": {}, "runs": []},
        }

    def read(self) -> Results:
        """All that is stored for the latest experiment, and the recorded and imported runs."""
        with self._reading():
            plan, outside = self._plan, journals.read_journals(self.folder)
            if not plan["benchmarks"] and not outside:
                raise InputError(
                    f"{self.folder} holds no results: give the --out folder of `morl run` or "
                    "`morl import`, or one that a Recorder has been called on"
                )
            runs, failures, unsupported, missing = [], list[Failure](), list[Failure](), 0
            for key, benchmark, instance, solver, seed in plan["runs"]:
                if header := result_files.read_header(self._path(RUNS, key)):
                    try:
                        runs.append(_run_record(header, key, benchmark, solver))
                    except InputError as error:
                        failures.append(Failure(benchmark, instance, solver, seed, str(error)))
                elif note := self._failure(key):
                    failure = Failure(benchmark, instance, solver, seed, note["reason"])
                    (unsupported if note["refused"] else failures).append(failure)
                else:
                    missing += 1
            places = self._places([each.heading for each in outside])
            runs += places.place(list(self._under_present_rules(outside, failures)))
            benchmarks = [self._benchmark_record(each, failures) for each in places.benchmarks]
            homes = {key: each.label for each in reversed(benchmarks) for key in each.instances}
            instances = {
                key: self._instance_record(key, wanted, homes[key], failures)
                for key, wanted in places.references.items()
            }
            judge = min([plan.get("judge", 1), *(each.heading.judge for each in outside)])
            return Results(
                name=plan["name"],
                source=plan["source"],
                study=plan["study"],
                benchmarks=benchmarks,
                instances=instances,
                runs=runs,
                failures=failures,
                unsupported=unsupported,
                missing=missing,
                description=plan["description"],
                outdated=judge < JUDGE_VERSION,
                report=plan.get("report", {}),
            )

    def setting(self, heading: journals.Heading) -> tuple[BenchmarkRecord, list[InstanceRecord]]:
        """What a run that is made elsewhere is scored against, with its instances in its order."""
        with self._reading():
            places = self._places([heading])
            benchmark, ids = places.benchmark_for(heading)
            records = [self._instance_record(n, places.references[n], "", []) for n in ids.values()]
            return self._benchmark_record(benchmark, []), records

    def planned_references(self, instance_id: str, rules: str) -> dict[str, str]:
        """The keys of the experiment's references for an instance, where those are stored."""
        with self._reading():
            keys = self._plan["references"].get(instance_id, {})
            same = keys and self._plan.get("judge") == JUDGE_VERSION
            same = same and self._rules(instance_id) == rules
            return {kind: key for kind, key in keys.items() if same and self.has(REFERENCES, key)}

    def described(self, instance_id: str) -> InstanceRecord:
        """An instance without its references."""
        with self._reading():
            return self._instance_record(instance_id, {}, "", [])

    def journal_folder(self, name: str) -> Path:
        return self.folder / journals.JOURNALS / name

    def instance(self, instance_id: str) -> Instance:
        with self._reading():
            data = self._json(f"instances/{instance_id}.json")["instance"]
        if data["domain"] != "gymnasium":
            return instance_from_dict(data)
        from morl.envs.foreign import GymnasiumInstance

        if ":" in data["env_id"]:  # making it would import a module that the folder names
            raise InputError(f"{data['env_id']} is not rebuilt from a results folder")
        return GymnasiumInstance(**{k: v for k, v in data.items() if k not in ("domain", "format")})

    def policies(self, run_key: str) -> tuple[Policy, ...]:
        """Row for row with the last checkpoint's values; none if they are not made of arrays."""
        if "-" in run_key:
            return journals.read_policies(self.journal_folder(run_key.partition("-")[0]))
        header = result_files.read_header(self._path(RUNS, run_key)) or {}
        return result_files.read_policies(self._path(RUNS, header.get("policies_in", run_key)))

    def optimal_policy(self, optimum: Optimum) -> Policy | None:
        return next(iter(result_files.read_policies(self._path(REFERENCES, optimum.key))), None)

    def checkpoints(self, run_key: str) -> list[Checkpoint]:
        header = result_files.read_header(self._path(RUNS, run_key)) or {}
        with self._reading():
            return list(map(result_files.checkpoint_from, header["checkpoints"]))

    def content(self, run_key: str) -> bytes:
        return self._path(RUNS, run_key).read_bytes()

    def has(self, shelf: str, key: str) -> bool:
        """Whether a run or a reference is stored and undamaged."""
        return result_files.read_header(self._path(shelf, key), verify=True) is not None

    def save(self, shelf: str, key: str, content: bytes) -> None:
        write_atomically(self._path(shelf, key), content)
        (self.folder / f"failures/{key}.json").unlink(missing_ok=True)

    def save_failure(self, key: str, reason: str, details: str, refused: bool) -> None:
        self._save_json(f"failures/{key}.json", reason=reason, details=details, refused=refused)

    def save_instance(self, instance: Instance, rules: str = "") -> None:
        """`rules` is the fingerprint of a domain that is not ours."""
        self._save_json(
            f"instances/{instance.id}.json",
            instance=instance.to_dict(),
            objectives=instance.objectives,
            origin=instance.origin.tolist(),
            **({"rules": rules} if rules else {}),
        )

    def save_stand_in(self, name: str, data: dict[str, Any], objectives: list[str]) -> None:
        """For a problem of which only fronts are known. Its `gamma` may be None."""
        origin = [-math.inf] * len(objectives)
        self._save_json(
            f"instances/{name}.json", instance=data, objectives=objectives, origin=origin
        )

    def save_plan(self, plan: dict[str, Any], inputs: dict[str, bytes]) -> None:
        """Also write `experiment.toml` and the files that it needs."""
        for name, content in {**inputs, "experiment.toml": plan["source"].encode()}.items():
            self._keep_earlier(name, content)
            self._save(name, content)
        self._save_json("plan.json", **plan)
        self._plan = plan

    def _keep_earlier(self, name: str, content: bytes) -> None:
        """What is about to be replaced may be the user's own file."""
        with contextlib.suppress(FileNotFoundError):
            if (old := (self.folder / name).read_bytes()) != content:
                self._save(f"earlier/{hashlib.sha256(old).hexdigest()[:8]}/{name}", old)

    def _save(self, name: str, content: bytes) -> None:
        path = self.folder / name
        if not path.is_file() or path.read_bytes() != content:
            write_atomically(path, content)

    def _save_json(self, name: str, /, **data: Any) -> None:
        self._save(name, json.dumps({"format": FORMAT, **data}).encode())

    def _path(self, shelf: str, key: str) -> Path:
        return self.folder / shelf / f"{key}.npz"

    def _json(self, name: str) -> dict[str, Any]:
        data: dict[str, Any] = json.loads(read_text(self.folder / name))
        check_format(data["format"], FORMAT, str(self.folder / name))
        return data

    def _failure(self, key: str) -> dict[str, Any] | None:
        try:
            return self._json(f"failures/{key}.json")
        except ValueError:
            return None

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

    def _places(self, headings: list[journals.Heading]) -> Places:
        references = {name: keys for each in headings for name, keys in each.references.items()}
        references |= self._plan["references"]

        @functools.cache
        def twin_of(name: str) -> str:
            keys = references.get(name, {}).values() if name.startswith("gymnasium-") else ()
            headers = (result_files.read_header(self._path(REFERENCES, key)) or {} for key in keys)
            return str(next((each["twin"] for each in headers if "twin" in each), name))

        return Places(self._plan, twin_of, functools.cache(self._rules))

    def _rules(self, instance_id: str) -> str:
        return str(self._json(f"instances/{instance_id}.json").get("rules", ""))

    def _under_present_rules(
        self, outside: list[journals.Journal], failures: list[Failure]
    ) -> Iterator[journals.Journal]:
        """Values from before a domain's code changed must not meet the references from after."""
        present = functools.cache(self._rules)
        for journal in outside:
            run, folder = journal.heading, f"{journals.JOURNALS}/{journal.key.partition('-')[0]}"
            if stale := [
                name for name, rules in run.rules.items() if rules and rules != present(name)
            ]:
                reason = (
                    f"it was {run.source} before the problem's code changed: make it again (with "
                    f"resume=False for a Recorder), or delete {folder}"
                )
                label = run.benchmark or run.domain
                failures.append(Failure(label, stale[0], run.solver, run.seed, reason))
            else:
                yield journal

    def _benchmark_record(self, plan: dict[str, Any], failures: list[Failure]) -> BenchmarkRecord:
        optima, notes = {}, []
        for instance, key in plan.get("optima", {}).items():
            header = result_files.read_header(self._path(REFERENCES, key))
            if header and "utility" in header:
                optima[instance] = Optimum(*(header[each] for each in Optimum.__slots__))
            elif header:
                notes.append(header["note"])
            elif failure := self._failure(key):
                notes.append(failure["reason"])
                failures.append(Failure(plan["label"], instance, "optimum", 0, failure["reason"]))
            else:
                notes.append("it has not been computed yet")
        lists = {key: tuple(plan[key]) for key in ("instances", "ref_point") if plan.get(key)}
        return BenchmarkRecord(
            **{**plan, **lists, "optima": optima, "optimum_note": next(iter(notes), "")}
        )

    def _instance_record(
        self, key: str, wanted: dict[Any, str], benchmark: str, failures: list[Failure]
    ) -> InstanceRecord:
        stored = self._json(f"instances/{key}.json")
        references: dict[FrontKind, Reference] = {}
        missed_aims: list[str] = []
        notes = [] if len(wanted) == 2 else ["it was not asked for"]
        if stored["instance"]["domain"] == journals.UNTIED:
            notes = ["`morl import` was not told the problem, with --reference"]
        gamma = stored["instance"]["gamma"]
        for kind, name in wanted.items():
            header = result_files.read_header(self._path(REFERENCES, name))
            missed_aims += header.get("missed_aims", []) if header else []
            if header and "values" in header:
                values = result_files.table(header["values"], len(stored["objectives"]))
                references[kind] = Reference.computed(values, header["error"], header["method"])
                if header["source"] == "declared":
                    references[kind] = Reference(values, "declared", method=header["method"])
            elif header:
                notes.append(header["note"])
            elif failure := self._failure(name):
                notes.append(failure["reason"])
                failures.append(Failure(benchmark, key, f"{kind} reference", 0, failure["reason"]))
            else:
                notes.append("it has not been computed yet")
        return InstanceRecord(
            id=key,
            data=stored["instance"],
            objectives=tuple(stored["objectives"]),
            gamma=math.nan if gamma is None else gamma,
            origin=np.array(stored["origin"], dtype=float),
            references=references,
            reference_note="; ".join(dict.fromkeys(notes)),
            missed_aims=tuple(dict.fromkeys(missed_aims)),
        )


def _run_record(header: dict[str, Any], key: str, benchmark: str, solver: str) -> Run:
    return Run(
        key=key,
        benchmark=benchmark,
        solver=solver,
        checkpoints=tuple(map(result_files.checkpoint_from, header["checkpoints"])),
        source=header.get("source", "run"),
        **{field: header[field] for field in _RUN_FIELDS},
    )
