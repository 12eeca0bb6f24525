"""The view around Mario, in plain shapes."""

from matplotlib.axes import Axes

from morl.benchmarks.common.drawing import BLUE, GOLD, GREEN, INK, RED, block, disc, label, stage
from morl.benchmarks.mario import rules
from morl.benchmarks.mario import symbols as s
from morl.benchmarks.mario import terrain as t
from morl.core.arrays import Array

_TILES = {s.BRICK: "#c98a5e", s.QUESTION: GOLD, s.PIPE: "#4f9a6b", s.SOLID: "#8a7866"}
_SPRITES = {
    s.RED_KOOPA: ("8", RED),
    s.GREEN_KOOPA: ("8", GREEN),
    s.GOOMBA: ("p", "#9b6a43"),
    s.SPIKY: ("*", RED),
    s.PLANT: ("v", "#b44f9b"),
    s.MUSHROOM: ("P", "white"),
    s.FLOWER: ("X", "#ee9144"),
    s.FIREBALL: (".", "#ee9144"),
    s.SHELL: ("h", GREEN),
    s.BULLET: ("D", INK),
}


def draw_view(ax: Axes, params: rules.Params, state: Array) -> None:
    left = rules.first_column(state)
    stage(ax, (left, left + s.VIEW_COLUMNS), (s.HEIGHT, 0))
    ax.set_facecolor("#e4f1fb")
    progress = f"column {t.cell(state[t.X])} of {params.exit_column}"
    ax.set_title(f"{progress}; coins {state[t.COINS]:.0f}, kills {state[t.KILLS]:.0f}", size=10)
    ax.axvline(params.exit_column, color=INK, ls="--")
    for x in range(left, left + s.VIEW_COLUMNS):
        for y in range(s.HEIGHT):
            _draw_tile(ax, x, y, t.tile_at(params, state, x, y))
    for sprite in state[: t.SPRITES_END].reshape(-1, t.SPRITE_SIZE)[1:]:
        if sprite[t.KIND] != t.FREE:
            (marker, color), (x, y) = _SPRITES[int(sprite[t.KIND])], sprite[[t.X, t.Y]] / s.TILE
            ax.plot(x, y - 0.4, marker, ms=12, mfc=color, mec=INK, mew=0.6, zorder=1.5)
            label(ax, x, y - 1.1, "~~" * int(sprite[t.WINGED]), size=8)
    (x, y), tall = state[[t.X, t.Y]] / s.TILE, t.height(state, 0) / s.TILE
    color = "#ee9144" if state[t.KIND] == s.FIERY else BLUE
    block(ax, (x - 0.3, y - tall, 0.6, tall), color, edgecolor=INK, zorder=3)
    disc(ax, x + 0.12 * state[t.FACING], y - tall + 0.2, 0.09, "white")


def _draw_tile(ax: Axes, x: int, y: int, tile: int) -> None:
    look = s.LOOKS[tile]
    if look == s.COIN:
        disc(ax, x + 0.5, y + 0.5, 0.25, GOLD)
    elif look == s.LEDGE:
        block(ax, (x, y, 1, 0.3), GREEN)
    elif look in _TILES:
        color = INK if tile == s.CANNON else _TILES[look]
        block(ax, (x, y, 1, 1), color, edgecolor="white", lw=0.3, zorder=2)
        if look == s.QUESTION:
            label(ax, x + 0.5, y + 0.55, "?", size=8)
