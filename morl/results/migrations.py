"""What earlier releases stored, in today's form.

Old files are converted as they are read, and are never changed. So a folder that cannot be written
opens too, and there is no moment at which a kill could lose anything.
"""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from morl.core import archives
from morl.core.files import check_format
from morl.core.instance import Instance
from morl.core.solutions import checked_values
from morl.core.solver import Solver
from morl.errors import InputError
from morl.results.encoding import run_from
from morl.results.keys import EVALUATOR_VERSION
from morl.results.records import IMPORTED, Run

PLAN = "plan.json"
"""In format 1, a folder had the plan of its latest experiment alone."""
POLICIES = "policies.npz"
"""In format 1, the starts of a recorded run shared one file of policies."""


def old_run(path: Path, faults: list[str]) -> list[Run]:
    """In format 1, each instance of a planned run had an archive."""
    if (header := archives.read_header(path)) is None:
        faults.append(f"{path} is damaged")
        return []
    check_format(header.get("format"), 1, str(path))
    run = run_from(header)
    try:
        for each in run.checkpoints:  # the first release stored any number
            checked_values(each.values, "the run has the values")
    except InputError as error:
        faults.append(str(error))
    return [run]


def old_policies_file(path: Path) -> Path:
    """The first instance's archive held the policies of a run on a training set."""
    header = archives.read_header(path) or {}
    return path.with_stem(header.get("policies_in", path.stem))


def upgraded_log(
    heading: Mapping[str, Any], lines: list[bytes], unfinished: bytes
) -> tuple[dict[str, Any], list[bytes]]:
    """The heading and lines of a log in format 1, whose last line had no line break."""
    try:
        json.loads(unfinished)
        lines = [*lines, unfinished]
    except ValueError:
        pass  # a crash cut it short
    calls = [b'{"checkpoints":%b}' % line for line in lines[1:]]
    return {
        **heading,
        "benchmark": heading["benchmark"] or "",
        "solver_name": heading["solver"],
        "seeks": "utility" if heading["utility"] else "pareto",
        "access": "not known",
        "instances": list(heading["references"]),
        "evaluator": heading["judge"],
        "calls": 1,
    }, [lines[0], *calls]


def first_superseded(own: Collection[int], earlier: Collection[int]) -> float:
    """The steps from which a start in format 1 sets the earlier starts' calls aside.

    Such a start could also add or correct checkpoints, in any order. So only one that went over the
    earlier steps again, call after call, counts as a restart of the training.
    """
    first, last = min(own), max(own)
    again = first < last and any(first <= steps <= last for steps in earlier)
    return first if again else math.inf


def upgraded_plan(plan: Mapping[str, Any]) -> dict[str, Any]:
    return {"report": {}, **plan, "evaluator": plan.get("judge", 1), "solvers": {}}


def upgraded_reference(header: dict[str, Any], instance: Mapping[str, Any]) -> dict[str, Any]:
    """The first search of an environment only assumed that observations show its whole state."""
    assumed = "error" in header and "evaluator" not in header and instance.get("explored")
    return {**header, "error": math.inf} if assumed else header


def is_outdated(run: Run) -> bool:
    """Whether a correction of the evaluator may have changed the run's values.

    Version 2 took no second sample by which to choose among estimates, and cut short the episodes
    of other people's environments.
    """
    if run.origin.evaluator >= EVALUATOR_VERSION or run.source == IMPORTED:
        return False
    lucky = any(at.standard_errors is not None and len(at.values) > 1 for at in run.checkpoints)
    return lucky or run.instance.startswith("gymnasium-")


def still_holds(runs: Sequence[Run], own_code: bool) -> bool:
    """Whether an earlier evaluator's runs may be used again.

    Nothing says which files they read, so they must have needed no code and no file of the user's.
    """
    paths = (value for value in runs[0].settings.values() if isinstance(value, str))
    return not (own_code or any(map(is_outdated, runs)) or any(Path(p).suffix for p in paths))


def first_release_version(instance: Instance, solver: Solver) -> int | None:
    """The solver's version in 0.1.0, if a run that it made then on this instance still holds."""
    # A step in a continuous Traveller could be rounded up to more than its length.
    rounded = instance.domain == "traveller" and getattr(instance, "continuous", False)
    if rounded or solver.variant_on(instance):
        return None
    # The second versions of two solvers differ from their first only on finite random moves.
    same = not instance.simulator.finite or instance.simulator.deterministic
    if same and solver.name in ("momcts", "nsga2") and solver.version == 2:
        return 1
    return solver.version
