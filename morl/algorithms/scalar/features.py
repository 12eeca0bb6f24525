"""The rows of weights that an observation activates: one in a table, or many tiles."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

from morl.core.arrays import Array, Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.fields import flattened
from morl.core.row_index import RowIndex, add_row, new_row_index
from morl.errors import InputError, TooLargeError, UnsupportedError

SHARED_ROW = 0
"""The row of a table for all observations that found no room. Observation i has row i + 1."""

_WIDEST_RANGE = 1e9  # Gymnasium writes "unbounded" as the largest float32, too
_MOST_ACTIVE = 100_000


class Tiling(NamedTuple):
    """Grids over groups of features. Each group has several, shifted against each other."""

    low: Floats
    width: Floats  # 0 where the feature is unbounded, and so is squashed instead
    groups: Ints  # (groups, features in each)
    shifts: Floats  # (tilings, features in each), in tiles
    tiles: int
    rows: int  # fewer than the tiles in all, if those must share


class Features(NamedTuple):
    """A table if `tiling` has no rows. A table reads the observation in `key`, tiles in `point`."""

    tiling: Tiling
    table: RowIndex
    key: Array  # the observation's bytes as 32-bit words, so that one kernel serves every dtype
    point: Floats


NO_TILING = Tiling(np.zeros(0), np.zeros(0), np.zeros((0, 0), np.int64), np.zeros((0, 0)), 0, 0)


def observation_bounds(space: Space[Any]) -> tuple[Array, Array]:
    """The lowest and highest observation, flat."""
    if isinstance(space, spaces.Box):
        return space.low.ravel(), space.high.ravel()
    if isinstance(space, spaces.Discrete):
        return np.ravel(space.start), np.ravel(space.start + space.n - 1)
    if isinstance(space, spaces.MultiDiscrete):
        return np.ravel(space.start), np.ravel(space.start + space.nvec - 1)
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, np.int8).ravel(), np.ones(space.shape, np.int8).ravel()
    raise UnsupportedError(
        f"observations must be arrays of numbers, not {space}: "
        "wrap the environment in gymnasium.wrappers.FlattenObservation"
    )


def new_tiling(
    ranges: Floats | Sequence[tuple[float, float]],
    tiles: int,
    tilings: int,
    joint: int | None,
    most_rows: int,
) -> Tiling:
    """Tile every choice of `joint` features: by default up to 4 together, pairs up to 8, else 1."""
    low, high = np.array(ranges, dtype=float).T
    bounded = np.maximum(abs(low), abs(high)) < _WIDEST_RANGE
    low, high = np.where(bounded, low, 0.0), np.where(bounded, high, 0.0)
    width = np.where(bounded & (high == low), 1.0, high - low)
    size = len(low)
    joint = min(joint or (size if size <= 4 else 2 if size <= 8 else 1), size)
    if (active := math.comb(size, joint) * tilings) > _MOST_ACTIVE:
        raise TooLargeError(
            f"{size} features with joint={joint} and tilings={tilings} would activate {active:,} "
            f"tiles at each step, and the limit is {_MOST_ACTIVE:,}: lower joint or tilings"
        )
    groups = np.array(list(itertools.combinations(range(size), joint)), dtype=np.int64)
    # Shifts by odd multiples avoid diagonal artefacts (Sutton and Barto 2018, section 9.5.4).
    shifts = np.outer(np.arange(tilings), 2 * np.arange(joint) + 1) % tilings / tilings
    rows = active * (tiles + 1) ** joint
    # An odd modulus keeps tiles of a power-of-two grid from sharing rows in a regular pattern.
    return Tiling(low, width, groups, shifts, tiles, rows if rows <= most_rows else most_rows | 1)


def new_features(tiling: Tiling, size: int, dtype: Any, capacity: int) -> tuple[Features, Array]:
    """The features, and the array into which each observation must be written."""
    if tiling.rows:
        point = np.zeros(size)
        return Features(
            tiling, new_row_index(0, 0, np.uint32), np.zeros(0, np.uint32), point
        ), point
    key = np.zeros(key_words(size, dtype), np.uint32)
    index = new_row_index(capacity, len(key), np.uint32)
    return Features(tiling, index, key, np.zeros(0)), unpack_keys(key, size, dtype)


def key_words(size: int, dtype: Any) -> int:
    return 2 * math.ceil(size * int(np.dtype(dtype).itemsize) / 8)


def unpack_keys(keys: Array, size: int, dtype: Any) -> Array:
    """A view of keys as the observations that they stand for."""
    return np.asarray(keys.view(dtype)[..., :size])


def write_observation(inbox: Array, observation: Any) -> None:
    """Kernels check nothing, so an observation from outside is checked on its way in."""
    flat = np.ravel(flattened(observation))
    kind = flat.dtype.kind
    if flat.shape != inbox.shape or kind not in "biuf" or (kind == "f" and np.isnan(flat).any()):
        raise InputError(f"an observation must be {len(inbox)} numbers, not {observation!r:.80}")
    inbox[:] = flat


def active_count(tiling: Tiling) -> int:
    return len(tiling.groups) * len(tiling.shifts) or 1


@kernel(inline=True)
def activate(features: Features, active: Ints) -> None:
    """Write the rows of the latest observation, adding it to a table if there is room."""
    if features.tiling.rows:
        activate_tiles(features.tiling, features.point, active)
    else:
        active[0] = add_row(features.table, features.key) + 1


@kernel(inline=True)
def activate_tiles(tiling: Tiling, point: Floats, active: Ints) -> None:
    """Write the rows of the tiles that hold a point; one beyond the ranges is at their edge.

    `point` is left in units of tiles.
    """
    for entry in range(len(point)):
        x = point[entry]
        if tiling.width[entry] > 0.0:
            x = (x - tiling.low[entry]) / tiling.width[entry]
        else:
            x = 0.5 + math.atan(x) / math.pi
        point[entry] = min(x, 1.0) * tiling.tiles if x > 0.0 else 0.0
    slot = 0
    for group in range(len(tiling.groups)):
        for grid in range(len(tiling.shifts)):
            row = slot
            for member in range(tiling.groups.shape[1]):
                tile = int(point[tiling.groups[group, member]] + tiling.shifts[grid, member])
                row = row * (tiling.tiles + 1) + tile
                if row >= tiling.rows:
                    row %= tiling.rows
            active[slot] = row
            slot += 1
