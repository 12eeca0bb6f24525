"""What sprites look like: plain shapes in flat colours. No image file is ever read."""

import colorsys
import re
from collections.abc import Callable

import numpy as np

from morl.benchmarks.vgdl.analysis import Analysis, class_of
from morl.benchmarks.vgdl.description import Description, SpriteType
from morl.benchmarks.vgdl.layout import DOWN, LEFT, RIGHT, UP, Behaviour
from morl.benchmarks.vgdl.level import Level
from morl.benchmarks.vgdl.lowering import drawing_order
from morl.core.arrays import Array, Flags, Floats

SHAPES: dict[str, Callable[[Floats, Floats], Flags]] = {
    "tile": lambda x, y: abs(x) <= 1,
    "box": lambda x, y: np.maximum(abs(x), abs(y)) < 0.85,
    "disc": lambda x, y: np.hypot(x, y) < 0.92,
    "dot": lambda x, y: np.hypot(x, y) < 0.45,
    "ring": lambda x, y: abs(np.hypot(x, y) - 0.7) < 0.25,
    "gem": lambda x, y: abs(x) + abs(y) < 0.9,
    "cross": lambda x, y: abs(abs(x) - abs(y)) < 0.3,
    "bar": lambda x, y: abs(y) < 0.6,
    "arrow": lambda x, y: abs(y) < (1.1 - x) / 2,
}
"""By `img`. x runs forward from -1 to 1, and y across."""

_BACKDROP = 24


def stamps(game: Description, size: int) -> Array:
    """RGBA pictures by layer, then by the move that the sprite faces; layer 0 is empty."""
    centres = (np.arange(size) + 0.5) * 2 / size - 1
    x, y = np.meshgrid(centres, centres)
    turned = {0: (-y, x), UP: (-y, x), LEFT: (-x, y), DOWN: (y, x), RIGHT: (x, y)}
    pictures = np.zeros((len(game.types) + 1, len(turned), size, size, 4), np.uint8)
    for layer, name in enumerate(drawing_order(game), 1):
        shape, color = _look(game.types[name], layer)
        for move, axes in turned.items():
            pictures[layer, move, SHAPES[shape](*axes)] = (*color, 255)
    return pictures


def _look(sprite: SpriteType, layer: int) -> tuple[str, bytes]:
    """Other people's games name images that we lack, so their class and place decide."""
    own, given = class_of(sprite), sprite.values
    if given["img"] in SHAPES and re.fullmatch("[0-9a-fA-F]{6}", given["color"]):
        return given["img"], bytes.fromhex(given["color"])
    shape, strength = "disc", (0.7, 0.95)
    if own.moves:
        shape = "arrow"
    elif own.behaviour == Behaviour.SPAWN and "static" in own.traits:
        shape = "ring"
    elif "static" in own.traits:
        ground = layer <= 2 or given["hidden"]
        shape, strength = (
            ("tile", (0.25, 0.2 + 0.05 * layer % 0.2)) if ground else ("box", (0.45, 0.7))
        )
    elif own.behaviour in (Behaviour.FLICKER, Behaviour.DRIFT):
        shape = "cross" if own.behaviour == Behaviour.FLICKER else "gem"
    return shape, bytes(round(255 * part) for part in colorsys.hsv_to_rgb(0.382 * layer, *strength))


def backdrop(game: Description, level: Level, analysis: Analysis, pictures: Array) -> Array:
    """The scenery, which is the same in every frame."""
    size, layers = pictures.shape[2], {name: n for n, name in enumerate(drawing_order(game), 1)}
    frame = np.full((level.rows, size, level.columns, size, 3), _BACKDROP, np.uint8)
    for name, column, row in sorted(level.sprites, key=lambda sprite: layers[sprite[0]]):
        if name in analysis.scenery and not game.types[name].values["invisible"]:
            picture = pictures[layers[name], 0]
            np.copyto(frame[row, :, column], picture[..., :3], where=picture[..., 3:] > 0)
    return frame.reshape(level.rows * size, level.columns * size, 3)
