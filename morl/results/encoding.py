"""A run as plain JSON data: a heading, and its checkpoints."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from morl.results.records import RUN, Origin, Run
from morl.solving.checkpoint import Checkpoint

_RUN_FIELDS = (
    *("benchmark", "solver_name", "settings", "seeks", "access", "seed", "versions"),
    *("source", "test_set"),
)
_ORIGIN_FIELDS = tuple(each.name for each in dataclasses.fields(Origin))
_NO_ORIGIN = Origin()
_CHECKPOINT_DEFAULTS = {each.name: each.default for each in dataclasses.fields(Checkpoint)}


def heading_of(runs: Sequence[Run]) -> dict[str, Any]:
    """What the runs of one training share, and their instances."""
    first, origin = runs[0], runs[0].origin
    return {
        **{name: getattr(first, name) for name in _RUN_FIELDS},
        "instances": [run.instance for run in runs],
        "evaluator": origin.evaluator,
        **{
            name: getattr(origin, name)
            for name in _ORIGIN_FIELDS
            if getattr(origin, name) != getattr(_NO_ORIGIN, name)
        },
    }


def runs_from(
    key: str, heading: Mapping[str, Any], checkpoints: Sequence[Sequence[Checkpoint]]
) -> list[Run]:
    """`checkpoints` has those of each of the heading's instances."""
    origin = Origin(**{name: heading[name] for name in _ORIGIN_FIELDS if name in heading})
    shared: dict[str, Any] = {"benchmark": "", "source": RUN, "solver": heading["solver_name"]}
    shared |= {name: heading[name] for name in _RUN_FIELDS if name in heading}
    return [
        Run(key, instance=name, budget=own[-1].steps, checkpoints=(*own,), origin=origin, **shared)
        for name, own in zip(heading["instances"], checkpoints, strict=True)
    ]


def run_data(run: Run) -> dict[str, Any]:
    """One run whole, as the package ships it."""
    own = {"key": run.key, "instance": run.instance}
    return heading_of([run]) | own | {"checkpoints": list(map(checkpoint_data, run.checkpoints))}


def run_from(data: Mapping[str, Any]) -> Run:
    """Format 1 stored every planned run so. Its evaluator was the second at most."""
    heading = {"evaluator": 2, **data, "instances": [data["instance"]]}
    return runs_from(data["key"], heading, [list(map(checkpoint_from, data["checkpoints"]))])[0]


def checkpoint_data(checkpoint: Checkpoint) -> dict[str, Any]:
    """Without the fields that it does not use. Unmeasured values are their own claims."""
    data: dict[str, Any] = {"online_reward": [0.0] * checkpoint.values.shape[1]}
    for name, default in _CHECKPOINT_DEFAULTS.items():
        if isinstance(value := getattr(checkpoint, name), np.ndarray):
            data[name] = value.tolist()
        elif value != default:
            data[name] = value
    if not checkpoint.measured:
        data.pop("claimed", None)
    return data


def checkpoint_from(data: Mapping[str, Any]) -> Checkpoint:
    fields = dict(data)
    online = tuple(fields.pop("online_reward"))
    for name, value in fields.items():
        if type(value) is list:
            fields[name] = np.array(value, dtype=float) if value else np.zeros((0, len(online)))
    if not fields.get("measured", True):
        fields["claimed"] = fields["values"]
    return Checkpoint(online_reward=online, **fields)
