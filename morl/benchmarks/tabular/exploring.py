"""The model of a deterministic, finite Gymnasium environment."""

import contextlib
import graphlib
from typing import Any

import numpy as np
from gymnasium import spaces
from rich.console import Console
from rich.progress import Progress, SpinnerColumn

from morl.benchmarks.tabular.arrays import outcome_keys
from morl.benchmarks.tabular.instance import Explored, TabularInstance
from morl.benchmarks.tabular.outcomes import outcome_type
from morl.benchmarks.tabular.search import Outcome, Search, Seen
from morl.core.arrays import Array
from morl.core.global_generators import seeded_global_generators
from morl.core.own_spaces import described
from morl.envs.foreign import GymnasiumInstance
from morl.envs.foreign_rules import endless_episode
from morl.errors import UnsupportedError

MOST_STATES = 50_000

_Moves = dict[tuple[int, int], Outcome]


def explored_model(original: GymnasiumInstance) -> TabularInstance:
    """Try every move, and then test the model on long walks that reach states otherwise."""
    simulator = original.simulator
    if not simulator.discrete_actions:
        raise UnsupportedError(
            f"{original.env_id} has continuous actions, which cannot be explored"
        )
    columns = SpinnerColumn("line"), f"Exploring {original.env_id}:", "{task.description}"
    with (
        seeded_global_generators(0),
        contextlib.closing(original.make()) as env,
        Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress,
    ):
        line = progress.add_task("")
        search = Search(
            env, original, MOST_STATES, lambda text: progress.update(line, description=text)
        )
        search.expand()
        search.cross_check()
    seen, moves = _numbered(search, by_observation=True)
    size = simulator.observation_size
    forbidden = [
        (state, action)
        for state, each in enumerate(seen)
        for action, allowed in enumerate(each[size:])
        if not allowed
    ]
    space: Any = simulator.observation_space
    if isinstance(space, spaces.Discrete):
        bounds = np.ravel(space.start), np.ravel(space.start + space.n - 1)
    else:  # JSON has no infinity
        bounds = space.low.ravel().clip(min=-1e30), space.high.ravel().clip(max=1e30)
    known = space.dtype.name in ("int8", "uint8", "int16", "int32", "float32", "float64")
    keys: dict[str, Any] = {
        "env_id": original.env_id,
        "observations": [each[:size] for each in seen],
        "shape": space.shape,
        "dtype": space.dtype.name if known else "float64" if space.dtype.kind == "f" else "int64",
        "low": bounds[0].astype(float).clip(min=-(2.0**62)).tolist(),
        "high": bounds[1].astype(float).clip(max=2.0**62).tolist(),
        "depth": None if search.complete else original.horizon,
        "assumption": search.assumption,
        "actions": described(simulator.coding.space) if simulator.coding else None,
        "forbidden": forbidden if simulator.masked else None,
    }
    # In the model, a forbidden action wastes a step at the lowest pay, so nothing gains by it.
    lowest = np.min([move.reward for move in moves.values()], axis=0).clip(max=0).tolist()
    wasted = {pair: Outcome((), tuple(lowest), False, pair[0]) for pair in forbidden}
    records = _records(moves | wasted, len(seen), simulator.n_actions, simulator.n_objectives)
    return TabularInstance(
        gamma=original.gamma,
        horizon=_longest_episode(moves, original) if original.must_end else original.horizon,
        names=original.objectives if original.kept_objectives else None,
        explored=Explored(**keys),
        **outcome_keys(records, may_pack=True),
    )


def _numbered(search: Search, by_observation: bool) -> tuple[list[Seen], _Moves]:
    """Each state's observation and moves. States that look alike are one, if all such act alike."""
    numbers: dict[Any, int] = {}
    number_of = {
        state: numbers.setdefault(search.seen(state) if by_observation else state, len(numbers))
        for state in search.depths
    }
    moves: _Moves = {}
    for (state, action), outcome in search.outcomes.items():
        move = outcome._replace(after=-1 if outcome.ended else number_of[outcome.after])
        if moves.setdefault((number_of[state], action), move) != move:
            return _numbered(search, by_observation=False)
    return [each if by_observation else search.seen(each) for each in numbers], moves


def _records(moves: _Moves, n_states: int, n_actions: int, n_objectives: int) -> Array:
    """States at the horizon are never acted in, so their actions just end the episode."""
    unused, rows = Outcome((), (0.0,) * n_objectives, True), []
    for state in range(n_states):
        for action in range(n_actions):
            move = moves.get((state, action), unused)
            rows.append((state, action, move.after, 1.0, move.reward))
    return np.array(rows, outcome_type(n_objectives))


def _longest_episode(moves: _Moves, original: GymnasiumInstance) -> int:
    successors: dict[int, set[int]] = {}
    for (state, _), move in moves.items():
        successors.setdefault(state, set()).add(move.after)
    lengths: dict[int, int] = {}
    try:
        for state in graphlib.TopologicalSorter(successors).static_order():
            lengths[state] = 1 + max(
                map(lengths.__getitem__, successors.get(state, ())), default=-1
            )
    except graphlib.CycleError:
        raise endless_episode(original.env_id, "can go on for ever") from None
    return lengths[0]
