"""Games written in the Game Description Language. `docs/domains/gdl.md` is the manual."""

from morl.benchmarks.gdl.game import Game, load_game

__all__ = ["Game", "load_game"]
