"""One level of one game."""

import warnings
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from morl.benchmarks.vgdl import layout, looks
from morl.benchmarks.vgdl.analysis import class_of
from morl.benchmarks.vgdl.description import Description, describe
from morl.benchmarks.vgdl.interactions import Rules, scores_of, scoring_lines
from morl.benchmarks.vgdl.level import Level, read_level
from morl.benchmarks.vgdl.lowering import Program, grid_types, resources_of
from morl.benchmarks.vgdl.sources import find_game, find_level
from morl.core.arrays import Array
from morl.core.files import Source
from morl.core.instance import Horizon, ScalarInstance
from morl.core.simulator import Simulator
from morl.errors import TooLargeError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAME, _JAVA_MULTIPLIER = "aliens", 0x5DEECE66D
_MOST_PIXELS = 2**24


class VGDLInstance(ScalarInstance):
    """A level of a video game. It holds the text of both files, which is what its id covers.

    Attributes
    ----------
    game, level
        A bundled game's name or a path; a level's number or a path.
    block
        The pixels to a cell in the physics. 10 is GVGAI's Gym; `"native"` is its planning track.
    observation
        `"pixels"`, with `cell_pixels` to a cell, or a `"grid"` with the planes named in `planes`.
    java_seed
        Begin every episode with the draws of `java.util.Random(java_seed)`.
    max_sprites
        How many sprites may be added to those of the level at one time. More is an error.
    """

    domain: ClassVar[str] = "vgdl"

    game: Source = cast(Source, _GAME)  # `__init__` turns names and numbers into text
    level: Source = cast(Source, 0)
    block: int | Literal["native"] = 10
    observation: Literal["pixels", "grid"] = "pixels"
    cell_pixels: int = Field(default=10, ge=1, le=64)
    java_seed: int | None = None
    max_sprites: int = Field(default=2000, ge=1, le=10**6)
    horizon: Horizon = 2000

    def __init__(self, /, game: Any = _GAME, level: Any = 0, **keys: Any) -> None:
        found = find_game(game)
        keys.update(game=found, level=find_level(found, level))
        super().__init__(**keys)

    def replace(self, **changes: Any) -> Self:
        return super().replace(**({"level": 0} if "game" in changes else {}) | changes)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 1 <= self._block <= 1000:
            raise ValueError(f"block must be from 1 to 1000 pixels, not {self._block}")
        Rules(Program(self._description, self._level, self._block))
        for warning in (*self._description.warnings, *self._level.warnings):
            warnings.warn(warning, stacklevel=1)
        return self

    def _identity(self) -> dict[str, Any]:
        return super()._identity() | {"game": self.game.text, "level": self.level.text}

    @property
    def _description(self) -> Description:
        return describe(self.game.text, self.game.name)

    @cached_property
    def _level(self) -> Level:
        return read_level(self._description, self.level.text, self.level.name)

    @property
    def _block(self) -> int:
        if self.block != "native":
            return self.block
        given: int = self._description.values["square_size"]
        return given if given > 0 else max(2, 800 // max(self._level.rows, self._level.columns))

    @property
    def planes(self) -> tuple[str, ...]:
        """The planes of the grid: counts of each type, then what the avatar has, in its cell."""
        held = (f"{name} held" for name in resources_of(self._description))
        return *grid_types(self._description), "facing", "health", *held

    @property
    def reward_parts(self) -> dict[str, float]:
        return dict.fromkeys(scoring_lines(self._description), 1.0) | {"time": 0.0, "win": 0.0}

    def build_simulator(self) -> Simulator:
        from morl.benchmarks.vgdl import rules

        game, level = self._description, self._level
        program = Program(game, level, self._block)
        stored = sum(name not in program.analysis.scenery for name, _, _ in level.sprites)
        plan = Rules(program).plan | {"java": self.java_seed is not None}
        words, state_size = program.finish(stored + self.max_sprites, **plan)
        stamps = looks.stamps(game, self.cell_pixels)
        if self.observation == "pixels":
            if (pixels := level.rows * level.columns * self.cell_pixels**2) > _MOST_PIXELS:
                raise TooLargeError(
                    f"a picture of {pixels:,} pixels is over the limit of {_MOST_PIXELS:,}: "
                    'lower cell_pixels, or use observation="grid"'
                )
            scenery = looks.backdrop(game, level, program.analysis, stamps)
        else:
            stamps, scenery = stamps[:0], self._scenery_grid(program)
        java = -1 if self.java_seed is None else (self.java_seed ^ _JAVA_MULTIPLIER) % 2**48
        scores = [scores_of(line) for line in scoring_lines(game).values()]
        return Simulator(
            params=rules.Params(words, scenery.ravel(), stamps, java, np.zeros(0)),
            state_size=state_size,
            state_dtype=np.int32,
            observation_space=spaces.Box(0, 255, scenery.shape, np.uint8),
            action_space=spaces.Discrete(1 + len(class_of(game.types[level.avatar]).moves)),
            # A rule scores once for each meeting, and there is no useful bound on those.
            reward_low=[*(-np.inf if min(each) < 0 else 0 for each in scores), -1, 0],
            reward_high=[*(np.inf if max(each) > 0 else 0 for each in scores), 0, 1],
            hidden_state=True,
            info=partial(_info, self.horizon),
        )

    def _scenery_grid(self, program: Program) -> Array:
        planes = self.planes
        grid = np.zeros((self._level.rows, self._level.columns, len(planes)), np.uint8)
        for name, column, row in self._level.sprites:
            if name in program.analysis.scenery and name in grid_types(program.game):
                grid[row, column, planes.index(name)] = 1
        return grid

    @cached_property
    def _for_the_eye(self) -> Simulator:
        side = min(24, max(2, 1200 // max(self._level.rows, self._level.columns)))
        return self.replace(observation="pixels", cell_pixels=side).simulator

    def render(self, state: Array) -> Array:
        from morl.benchmarks.vgdl import rules

        frame = self._for_the_eye.new_observation()
        rules.observe(self._for_the_eye.params, state, np.zeros(2, np.uint64), frame)
        return frame.reshape(self._for_the_eye.observation_space.shape or ())

    def draw(self, ax: "Axes", state: Array) -> None:
        ax.imshow(self.render(state))
        ax.set(xticks=[], yticks=[])


def _info(horizon: int | None, state: Array) -> dict[str, Any]:
    """As in GVGAI, running out of time is a loss."""
    outcome, tick = (state[layout.word_of(layout.Head, field)] for field in ("outcome", "tick"))
    if outcome == layout.RUNNING and tick != horizon:
        return {}
    return {"outcome": "win" if outcome == layout.WON else "loss"}
