"""The games of the 2008 and 2009 competitions."""

from typing import Any, ClassVar, Literal

from morl.benchmarks.tetris.instance import TetrisInstance
from morl.benchmarks.tetris.pieces import N_PIECES
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class Tetris(Family[TetrisInstance]):
    """Tetris with a random board, mix of pieces and bonus (Whiteson, Tanner and White, 2010).

    Boards differ in size, so one environment serves the whole family only with `padded=True`, or
    with `width` and `height` given.

    Attributes
    ----------
    year
        2009 has narrower ranges than 2008, and an adversary.
    """

    instance_type: ClassVar[type[Instance]] = TetrisInstance

    year: Literal[2008, 2009] = 2008

    def draw(self, draws: Draws) -> dict[str, Any]:
        early, width = self.year == 2008, 6 + draws.below(7)
        if isinstance(given := self.fixed.get("width"), int):
            width = given
        keys = {
            "width": width,
            "height": width + 10 + draws.below(7),
            "piece_weights": [draws.uniform(0 if early else 0.5, 1) for _ in range(N_PIECES)],
            "reward_exponent": draws.uniform(1 if early else 1.3, 2),
        }
        if not early:
            keys |= {"evilness": draws.uniform(0, 0.6), "adversary_type": draws.below(4)}
        return keys
