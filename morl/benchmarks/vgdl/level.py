"""A level: which sprites start where."""

from collections import Counter
from dataclasses import dataclass

from morl.benchmarks.vgdl.description import Description
from morl.benchmarks.vgdl.vocabulary import CLASSES
from morl.errors import InputError, TooLargeError

MOST_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Level:
    """`sprites` has each one's type, column and row, in the order of creation."""

    columns: int
    rows: int
    sprites: list[tuple[str, int, int]]
    avatar: str
    warnings: list[str]


def rivals_of(game: Description, name: str) -> list[str]:
    """The types of which one sprite is enough to block the creation of a `name`."""
    for ancestor in game.types[name].lineage:
        if game.types[ancestor].values["singleton"]:
            return game.types[ancestor].family
    return []


def read_level(game: Description, text: str, file: str) -> Level:
    """As in GVGAI, the first line sets the width and only the first avatar stays."""
    lines = text.removesuffix("\n").split("\n")
    columns, rows = len(lines[0]), len(lines)
    if not columns:
        raise InputError(f"{file}, line 1: the first line sets the level's width, and is empty")
    if columns * rows > MOST_CELLS:
        raise TooLargeError(f"{file} has {columns} × {rows} cells; the most is {MOST_CELLS}")
    sprites, avatar, counts, warnings = [], None, Counter[str](), dict[str, str]()
    for row, line in enumerate(lines):
        where = f"{file}, line {row + 1}"
        for column, character in enumerate(line[:columns]):
            if character not in game.mapping:
                if character != " ":
                    unmapped = f"{where}: {character!r} is not in the LevelMapping, and left empty"
                    warnings.setdefault(character, unmapped)
                continue
            names, mapped_at = game.mapping[character]
            for name in names:
                if name not in counts:
                    game.creatable(name, mapped_at)
                if any(counts.get(rival) for rival in rivals_of(game, name)):
                    continue
                if CLASSES[game.types[name].class_name or ""].moves:
                    if avatar:
                        warnings.setdefault("avatar", f"{where}: a second avatar is left out")
                        continue
                    avatar = name
                counts[name] += 1
                sprites.append((name, column, row))
    if avatar is None:
        raise InputError(f"{file} has no avatar: place one, usually with 'A'")
    return Level(columns, rows, sprites, avatar, list(warnings.values()))
