"""The levels of one game."""

import itertools
import os
from typing import Any, ClassVar

from morl.benchmarks.vgdl.generators import GENERATORS
from morl.benchmarks.vgdl.instance import VGDLInstance
from morl.benchmarks.vgdl.sources import find_game, level_file
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class VGDL(Family[VGDLInstance]):
    """Video games described in VGDL, with GVGAI's rules (Torrado et al., 2018).

    A bundled game gets newly generated levels. Any other gets one of the files beside it.

    Attributes
    ----------
    folder
        Look for `game` here, as `NAME.txt`, instead of among the bundled games.
    """

    instance_type: ClassVar[type[Instance]] = VGDLInstance

    folder: str | None = None

    @property
    def fixed(self) -> dict[str, Any]:
        keys = {"game": "aliens", **super().fixed}
        if self.folder is not None:
            keys["game"] = os.path.join(self.folder, f"{keys['game']}.txt")
        return keys

    def draw(self, draws: Draws) -> dict[str, Any]:
        game = find_game(self.fixed["game"])
        if game.name in GENERATORS:
            return {"level": 1 + draws.below(2**40)}
        count = next(n for n in itertools.count(1) if not os.path.exists(level_file(game, n)))
        return {"level": draws.below(count)}
