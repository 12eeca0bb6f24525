"""What can happen to each type of sprite, which decides how cheaply it is stored."""

from collections import Counter
from collections.abc import Iterable, Iterator

from morl.benchmarks.vgdl.description import EDGE, TIME, Description, SpriteType, Statement
from morl.benchmarks.vgdl.layout import Behaviour, Effect
from morl.benchmarks.vgdl.level import Level
from morl.benchmarks.vgdl.vocabulary import CLASSES, EFFECTS, SpriteClass

_DISPLACING = {
    Effect.TURN_AROUND,
    Effect.WRAP,
    Effect.PULL,
    Effect.BOUNCE,
    Effect.ATTRACT,
    Effect.ALIGN,
    Effect.TELEPORT,
}
_CHANGING_THE_SECOND = {Effect.COLLECT, Effect.COLLECT_IF_HELD, Effect.KILL_IF_OTHER_HOLDS}
_SEEKING = {Behaviour.DRIFT, Behaviour.CHASE, Behaviour.FOLLOW_PATH, Behaviour.HUNT}
_AFFECTING_ALL = {Effect.KILL_ALL, Effect.SET_SPEED, Effect.HURT, Effect.TRANSFORM_ALL}


def class_of(sprite: SpriteType) -> SpriteClass:
    return CLASSES[sprite.class_name or "Immovable"]


def made_by(sprite: SpriteType) -> tuple[str, ...]:
    """The types that a sprite creates by itself."""
    if class_of(sprite).behaviour in _SEEKING:
        return ()
    for key in ("stype", "stypes", "stypeMissile", "spawnBehind"):
        if key in sprite.values:
            return tuple(sprite.values[key]) or (sprite.name,)
    return ()


def sought_by(sprite: SpriteType) -> tuple[str, ...]:
    """The type that a sprite chases, or that a portal leads to."""
    values = sprite.values if class_of(sprite).behaviour in _SEEKING else {}
    return tuple(values.get("stype") or values.get("stype1") or ())


def children_of(game: Description, statement: Statement) -> list[str]:
    """The types among which `transformToRandomChild` picks."""
    parent = game.types[statement.values["stype"][0]]
    return [name for name in parent.family if name != parent.name]


def effects_of(game: Description) -> Iterator[Statement]:
    for statement in game.interactions:
        yield from filter(None, (statement, statement.delayed))


def pairs_of(statement: Statement) -> list[tuple[str, str]]:
    """A line's rules, each as (first, second), with EOS or TIME in second place."""
    first, *seconds = statement.parties or [TIME]
    return [(second, first) if first in (EDGE, TIME) else (first, second) for second in seconds]


class Analysis:
    """Sorts the types that can occur in a level.

    Attributes
    ----------
    created
        Those of which sprites may appear during play.
    tiles
        Those whose sprites stay in the cells where the level put them, one to a cell. Collisions
        with them are looked up by cell.
    scenery
        The tiles that nothing changes or removes. They are left out of the state.
    """

    def __init__(self, game: Description, level: Level) -> None:
        self.game = game
        self.placed = Counter(name for name, _, _ in level.sprites)
        self.created = self._created()
        self.present = set(self.placed) | self.created
        displaced = {name for (name, _, _), count in Counter(level.sprites).items() if count > 1}
        touched = self.families(
            name for each in self.present for name in sought_by(game.types[each])
        )
        for statement in effects_of(game):
            effect, values = EFFECTS[statement.name].effect, statement.values
            firsts = self.families(first for first, _ in pairs_of(statement))
            touched |= firsts
            if effect in _DISPLACING:
                displaced |= firsts
            if effect == Effect.SET_SPEED:
                displaced |= self.families(values["stype"])
            if effect in _AFFECTING_ALL:
                touched |= self.families(values["stype"])
            kills = values.get("killSecond") or values.get("killResource")
            if kills or statement.name == "killBoth" or effect in _CHANGING_THE_SECOND:
                touched |= self.families(second for _, second in pairs_of(statement))
        self.tiles = {name for name in self.present - self.created - displaced if self._rests(name)}
        self.scenery = {name for name in self.tiles - touched if self._is_plain(name)}

    def families(self, names: Iterable[str]) -> set[str]:
        types = self.game.types
        return {member for name in names if name in types for member in types[name].family}

    def _rests(self, name: str) -> bool:
        sprite = self.game.types[name]
        still = "static" in class_of(sprite).traits or sprite.values["speed"] == 0
        inert = class_of(sprite).behaviour == Behaviour.DRIFT and sprite.values["timeToLive"] < 0
        return still and inert

    def _is_plain(self, name: str) -> bool:
        """Whether a stand-in with no speed, direction or kind can play its part in a collision."""
        sprite = self.game.types[name]
        directed = class_of(sprite).oriented or sprite.values["orientation"].move
        return not (directed or sprite.values["speed"] or sought_by(sprite))

    def _created(self) -> set[str]:
        game, created = self.game, set[str]()
        clonable = set[str]()
        for statement in effects_of(game):
            effect, values = EFFECTS[statement.name].effect, statement.values
            names = [
                name for key in ("stypeTo", "estype", "stype_other") for name in values.get(key, ())
            ]
            if effect == Effect.CLONE:
                clonable |= self.families(first for first, _ in pairs_of(statement))
            elif effect == Effect.TRANSFORM_AT_RANDOM:
                names += children_of(game, statement)
            elif Effect.SPAWN <= effect <= Effect.TRANSFORM_SINGLETON:
                names += values["stype"] if effect != Effect.TRANSFORM_ALL else ()
            created |= {game.creatable(name, statement.line).name for name in names}
        pending = sorted({*self.placed, *created})
        while pending:
            maker = game.types[pending.pop()]
            for name in made_by(maker):
                if name not in created:
                    created.add(game.creatable(name, maker.line).name)
                    pending.append(name)
        return created | (clonable & set(self.placed))
