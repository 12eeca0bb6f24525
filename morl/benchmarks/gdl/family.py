"""The roles of one game."""

from typing import Any, ClassVar

from morl.benchmarks.gdl.game import find_game
from morl.benchmarks.gdl.instance import GDLInstance
from morl.benchmarks.gdl.rulesheet import Rulesheet
from morl.core.family import Family
from morl.core.instance import Instance
from morl.core.seeds import Draws


class GDL(Family[GDLInstance]):
    """Any game written in the Game Description Language (Benacloch Ayuso, 2012).

    It draws the role, unless that is given.
    """

    instance_type: ClassVar[type[Instance]] = GDLInstance

    def draw(self, draws: Draws) -> dict[str, Any]:
        game = find_game(self.fixed.get("game", GDLInstance.model_fields["game"].default))
        return {"role": draws.below(len(Rulesheet(game.text, game.name).roles))}
