"""One level, with its physics and rewards."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.common.keys import Number
from morl.benchmarks.mario import symbols as s
from morl.benchmarks.mario.levels import generate
from morl.core.arrays import Array
from morl.core.instance import ScalarInstance
from morl.core.simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Speed = Annotated[float, Field(gt=0, le=5)]
Rise = Annotated[float, Field(ge=-5, lt=0)]


class MarioInstance(ScalarInstance):
    """Reach the exit at the right of a level. The defaults are the competition's.

    Attributes
    ----------
    seed, level_type, difficulty, width
        Make the level. The types are overground, underground and castle.
    level
        A level of your own instead: up to 15 rows of text, with `!` in the exit's column.
    walk_speed, run_speed, jump_speed, wall_jump_speed, damping, jump_ticks
        The physics, in pixels and ticks.
    horizon
        The step at which Mario dies of old age.
    """

    domain: ClassVar[str] = "mario"

    seed: int = Field(default=121, ge=0)
    level_type: Literal[0, 1, 2] = 0
    difficulty: int = Field(default=0, ge=0, le=30)
    width: int = Field(default=320, ge=40, le=10_000)
    level: tuple[str, ...] = Field(default=(), max_length=s.HEIGHT)
    walk_speed: Speed = 0.6
    run_speed: Speed = 1.2
    jump_speed: Rise = -1.9
    wall_jump_speed: Rise = -2.0
    damping: float = Field(default=0.82, ge=0, le=0.99)
    jump_ticks: int = Field(default=7, ge=1, le=30)
    step_reward: Number = -0.01
    coin_reward: Number = 1.0
    kill_reward: Number = 1.0
    goal_reward: Number = 100.0
    death_reward: Number = -10.0
    horizon: int = Field(default=1000, ge=1, le=10**9)

    @model_validator(mode="after")
    def _check_the_level(self) -> Self:
        known = {*s.LEVEL_SYMBOLS, *s.ENEMY_SYMBOLS, *"RKGS!"}
        for number, row in enumerate(self.level, 1):
            for symbol in sorted(set(row) - known):
                accepted = "".join(sorted(known))
                raise ValueError(f"row {number} of the level has {symbol!r}: use {accepted!r}")
        if self.level and not any(row.find("!") > 2 for row in self.level):
            raise ValueError("the level needs an exit: put a '!' to the right of column 3")
        return self

    @cached_property
    def rows(self) -> tuple[str, ...]:
        """The level as text, in the form that `level` takes."""
        rows = self.level or generate(self.seed, self.level_type, self.difficulty, self.width)
        length = max(map(len, rows))
        return tuple(row.ljust(length) for row in ("",) * (s.HEIGHT - len(rows)) + tuple(rows))

    @property
    def reward_parts(self) -> dict[str, float]:
        return {
            "time": -self.step_reward,
            "coins": self.coin_reward,
            "kills": self.kill_reward,
            "goal": self.goal_reward,
            "death": -self.death_reward,
        }

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.mario import rules, terrain

        columns = list(zip(*self.rows, strict=True))
        tiles = np.array([[s.LEVEL_SYMBOLS.get(c, s.EMPTY) for c in col] for col in columns], "i1")
        enemies = [
            _enemy(symbol, x, y)
            for x, column in enumerate(columns)
            for y, symbol in enumerate(column)
            if symbol.lower() in s.ENEMY_SYMBOLS
        ]
        changing, flags = np.isin(tiles, s.CHANGING), np.zeros(tiles.shape, np.int32)
        flags[changing] = terrain.FLAGS + len(enemies) + np.arange(changing.sum())
        open_rows = np.flatnonzero(tiles[2] <= s.COIN)
        params = rules.Params(
            tiles,
            flags,
            np.array(enemies, dtype=float).reshape(-1, 4),
            np.ascontiguousarray(s.TILE * np.argwhere(tiles == s.CANNON) + (8.0, 15.0)),
            s.TILE * float(open_rows.max(initial=-1) + 1) - 1,
            max(row.find("!") for row in self.rows),
            self.horizon,
            *(getattr(self, key) for key in rules.Params._fields[7:]),
        )
        n_tiles, most = s.VIEW_ROWS * s.VIEW_COLUMNS, s.MOST_SPRITES
        high = [*[s.MARIO] * n_tiles, np.inf, *[s.BULLET, 1, *[np.inf] * 4] * most, *[1] * most]
        low = [*[0] * n_tiles, 0, *[0, 0, *[-np.inf] * 4] * most, *[0] * most]
        return Simulator(
            params=params,
            state_size=terrain.FLAGS + len(enemies) + int(changing.sum()),
            observation_space=spaces.Box(np.array(low, "f4"), np.array(high, "f4")),
            action_space=spaces.Discrete(s.N_ACTIONS),
            reward_low=[-1, 0, 0, 0, -1],
            reward_high=[0, *[rules.TICKS_PER_STEP * (most + 10)] * 2, 1, 0],
            deterministic=True,
            hidden_state=True,
        )

    def draw(self, ax: "Axes", state: Array) -> None:
        from morl.benchmarks.mario.drawing import draw_view

        draw_view(ax, self.simulator.params, state)


def _enemy(symbol: str, column: int, row: int) -> tuple[int, bool, float, float]:
    """A plant is written above the left half of its pipe, and rests inside it."""
    kind = s.ENEMY_SYMBOLS[symbol.lower()]
    x, y = (16, 40) if kind == s.PLANT else (8, 15)
    return kind, symbol.isupper(), s.TILE * column + x, s.TILE * row + y
