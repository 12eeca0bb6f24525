"""A saved learner: an archive of its settings, spaces, tables and random stream."""

import numpy as np

from morl.algorithms.scalar.actions import action_layout
from morl.algorithms.scalar.features import observation_bounds
from morl.algorithms.scalar.learner import DECISIONS, Learner
from morl.algorithms.scalar.settings import LinearSettings
from morl.core import archives
from morl.core.agent import Spaces
from morl.core.files import PathLike, write_atomically

FORMAT = 1
TABLES = ("weights", "updates", "barred")


def save_learner(
    path: PathLike, learner: Learner, rows: int, settings: LinearSettings, spaces: Spaces, seed: int
) -> None:
    n_actions, action_bounds = action_layout(spaces.action_space)
    header = {
        "format": FORMAT,
        "solver": settings.name,
        "settings": settings.model_dump(mode="json"),
        "seed": int(seed),
        "decisions": int(learner.counters[DECISIONS]),
        "n_objectives": int(spaces.n_objectives),
        "gamma": float(spaces.gamma),
        "observation_shape": spaces.observation_space.shape,
        "action_shape": spaces.action_space.shape,
        "n_actions": n_actions,
        "first_action": int(getattr(spaces.action_space, "start", 0)),
    }
    index = learner.features.table
    arrays = {
        "observation_bounds": np.array(observation_bounds(spaces.observation_space)),
        "action_bounds": action_bounds,
        "keys": index.rows[: index.size[0]],
        "rng": learner.rng,
        **{name: getattr(learner, name)[:rows] for name in TABLES},
    }
    write_atomically(path, archives.encode(header, arrays=arrays))
