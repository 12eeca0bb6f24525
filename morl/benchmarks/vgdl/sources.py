"""Finds the text of a game or a level, from a bundled name, a number or a path."""

import os
from pathlib import Path
from typing import Any

from morl.benchmarks.vgdl.generators import GENERATORS
from morl.core.files import Source, read_text
from morl.core.seeds import Draws, whole_number
from morl.errors import InputError, unknown_name

_BUNDLED = Path(__file__).parent / "games"


def find_game(game: Any) -> Source:
    if not isinstance(game, str | os.PathLike):
        if not isinstance(game, dict | Source):
            raise InputError(f"game must be a name or a path, not {game!r:.60}")
        return game if isinstance(game, Source) else Source(**game)
    if game in GENERATORS:
        return Source(name=str(game), text=read_text(_BUNDLED / f"{game}.txt"))
    if not os.path.exists(game):
        raise InputError(f"{unknown_name('game', str(game), GENERATORS)}, and it is no file either")
    return Source(name=str(game), text=read_text(game))


def level_file(game: Source, number: int) -> str:
    """Where GVGAI keeps a game's numbered level."""
    return f"{os.path.splitext(game.name)[0]}_lvl{number}.txt"


def find_level(game: Source, level: Any) -> Source:
    """A bundled game's numbered levels are generated from their numbers."""
    if isinstance(level, dict | Source):
        return level if isinstance(level, Source) else Source(**level)
    if not isinstance(level, str | os.PathLike):
        number = whole_number("level", level)
        if game.name in GENERATORS:
            text = GENERATORS[game.name](Draws("vgdl level", game.name, number))
            return Source(name=f"{game.name}, level {number}", text=text)
        level = level_file(game, number)
    return Source(name=str(level), text=read_text(level))
