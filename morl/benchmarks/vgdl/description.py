"""A game's description, read and checked."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from morl.benchmarks.vgdl import vocabulary
from morl.benchmarks.vgdl.syntax import Line, read_tree
from morl.benchmarks.vgdl.vocabulary import CLASSES, EFFECTS, MOST, Direction, Needs
from morl.errors import unknown_name

EDGE, TIME = "EOS", "TIME"
_SECTIONS = "SpriteSet", "LevelMapping", "InteractionSet", "TerminationSet"
_MOST_TYPES = 250
_RANGES = {"speed": (0, 1000), "repeat": (0, 100), "offset": (-1000, 1000)}
_FIXED = {"physicstype": "GRID", "wMult": 1, "hMult": 1, "no_players": 1}
_PER_PLAYER = "win", "scoreChange", "scoreChangeIfKilled", "hidden", "invisible"


@dataclass(eq=False)
class SpriteType:
    """`lineage` runs from the outermost ancestor to the type itself."""

    name: str
    line: Line
    class_name: str | None
    lineage: list[str]
    given: dict[str, tuple[str, Line]] = field(default_factory=dict)
    descendants: list[str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def family(self) -> list[str]:
        """The types that this name stands for in a rule. GVGAI counts the ancestors in."""
        return list(dict.fromkeys(self.lineage + self.descendants))


@dataclass(eq=False)
class Statement:
    """An interaction or a termination. `delayed` is what an `addTimer` will run."""

    name: str
    line: Line
    values: dict[str, Any]
    parties: list[str] = field(default_factory=list)
    delayed: "Statement | None" = None


class Description:
    """A game. A parameter that names sprite types has a tuple of names as its value.

    Attributes
    ----------
    order
        The types that are updated, as declared: the reverse of the order of their updates.
    warnings
        What was ignored, as GVGAI ignores it.
    """

    def __init__(self, text: str, file: str) -> None:
        root = read_tree(text, file)
        self.warnings: dict[str, None] = {}
        self.types = {
            "wall": SpriteType("wall", root, "Immovable", ["wall"]),
            "avatar": SpriteType("avatar", root, "MovingAvatar", ["avatar"]),
        }
        self.order = ["wall", "avatar"]
        self.mapping = {"w": (["wall"], root), "A": (["avatar"], root)}
        name, given = root.call(root.words)
        if name != "BasicGame":
            raise root.error(f"a game begins with `BasicGame`, not `{root}`")
        sections = _sections(root)
        for line in sections["SpriteSet"]:
            self._declare(line, None, None)
        self._used: dict[tuple[str, Line], bool] = {}
        for sprite in self.types.values():
            own = CLASSES[sprite.class_name].parameters if sprite.class_name else {}
            accepted = {**vocabulary.SPRITE_PARAMETERS, **own}
            sprite.values = self._values(sprite.line, sprite.given, accepted, strict=False)
        self.values = self._values(root, _from(root, given), vocabulary.GAME_PARAMETERS)
        for line in sections["LevelMapping"]:
            left, names = line.sides("character > type ...")
            self.mapping[left[0][0]] = names, line
        self.interactions = [self._interaction(line) for line in sections["InteractionSet"]]
        self.terminations = [self._termination(line) for line in sections["TerminationSet"]]
        for (key, line), used in self._used.items():
            if not used:
                self.warnings[line.says(f"the unknown parameter {key!r} is ignored")] = None

    def known(self, name: str, line: Line) -> SpriteType:
        if name not in self.types:
            raise line.error(unknown_name("sprite type", name, self.types))
        return self.types[name]

    def creatable(self, name: str, line: Line) -> SpriteType:
        """A type that `line` makes sprites of, which must therefore be complete."""
        sprite = self.known(name, line)
        if sprite.class_name is None:
            raise line.error(f"{name!r} has no class, such as Immovable, so it cannot be created")
        self._check_names(sprite.line, sprite.values, CLASSES[sprite.class_name].parameters)
        return sprite

    def _declare(self, line: Line, parent: SpriteType | None, inherited: str | None) -> None:
        left, right = line.sides("name > Class key=value ...")
        if len(left) > 1:
            raise line.error(f"a sprite type has one name, not {' '.join(left)!r}")
        name, (own, given) = left[0], line.call(right)
        # The class of the nearest ancestor that names one overrules the type's own.
        if own is not None and own not in CLASSES and (inherited is None or line.children):
            raise line.error(unknown_name("sprite class", own, CLASSES))
        lineage = [*parent.lineage, name] if parent else [name]
        sprite = self.types[name] = SpriteType(name, line, inherited or own, lineage)
        sprite.given = {**(parent.given if parent else {}), **_from(line, given)}
        if len(self.types) > _MOST_TYPES:
            raise line.error(f"a game may have {_MOST_TYPES} sprite types, and this is one more")
        if not line.children:
            self.order = [other for other in self.order if other != name] + [name]
        for child in line.children:
            self._declare(child, sprite, own or inherited)
        if parent:
            parent.descendants += [name, *sprite.descendants]

    def _interaction(self, line: Line) -> Statement:
        left, right = line.sides("first second > effect key=value ...")
        name, given = line.call(right)
        parties = [
            word.upper() if word.upper() in (EDGE, TIME) and word not in self.types else word
            for word in left
        ]
        if len(parties) < 2 or name is None:
            raise line.error(f"expected `first second > effect key=value ...`, not `{line}`")
        for party in parties:
            if party not in (EDGE, TIME):
                self.known(party, line)
        if TIME in parties and (len(parties) > 2 or EDGE in parties):
            raise line.error("a timed rule names TIME and one sprite type")
        if parties[0] == EDGE and EDGE in parties[1:]:
            raise line.error("EOS cannot meet EOS: name a sprite type")
        statement = self._effect(name, line, given, timed=TIME in parties)
        statement.parties = parties
        if name == "shieldFrom" and statement.values["ftype"] not in EFFECTS:
            raise line.error(unknown_name("effect", statement.values["ftype"], EFFECTS))
        if name == "addTimer":
            if statement.values["ftype"] == name:
                raise line.error("a timer cannot set a timer: give ftype another effect")
            statement.delayed = self._effect(statement.values["ftype"], line, given, timed=True)
        return statement

    def _effect(self, name: str, line: Line, given: dict[str, str], timed: bool) -> Statement:
        if name not in EFFECTS:
            raise line.error(unknown_name("effect", name, EFFECTS))
        accepted = {**vocabulary.EFFECT_PARAMETERS, **EFFECTS[name].parameters}
        accepted |= vocabulary.TIMER_PARAMETERS if timed else {}
        values = self._values(line, _from(line, given), accepted)
        if values.get("repeating") and values["timer"] < 1:
            raise line.error(f"a repeating rule needs a timer of 1 or more, not {values['timer']}")
        if name == "addTimer" and timed and values["timer"] < 1:
            raise line.error(f"this needs a timer of 1 or more, not {values['timer']}")
        if name == "setSpeedForAll":
            _check_range(line, "speed", values["value"])
        return Statement(name, line, values)

    def _termination(self, line: Line) -> Statement:
        name, given = line.call(line.words)
        if name is None or name not in vocabulary.TERMINATIONS:
            raise line.error(unknown_name("termination", name, vocabulary.TERMINATIONS))
        accepted = {**vocabulary.TERMINATION_PARAMETERS, **vocabulary.TERMINATIONS[name]}
        return Statement(name, line, self._values(line, _from(line, given), accepted))

    def _values(
        self,
        owner: Line,
        given: Mapping[str, tuple[str, Line]],
        accepted: Mapping[str, Any],
        strict: bool = True,
    ) -> dict[str, Any]:
        values = {key: () if isinstance(each, Needs) else each for key, each in accepted.items()}
        for key, (text, line) in given.items():
            self._used[key, line] = self._used.get((key, line), False) or key in accepted
            if key not in accepted:
                continue
            value = _parsed(text.split(",")[0] if key in _PER_PLAYER else text, accepted[key])
            if value is None:
                self.warnings[line.says(f"{key}={text} is of the wrong type, and ignored")] = None
                continue
            if key in _FIXED and value != _FIXED[key]:
                raise line.error(f"{key}={text} is not supported, only {key}={_FIXED[key]}")
            if isinstance(value, int | float):
                _check_range(line, key, value)
            values[key] = value
        if strict:
            self._check_names(owner, values, accepted)
        return values

    def _check_names(self, line: Line, values: dict[str, Any], accepted: Mapping[str, Any]) -> None:
        for key, needs in accepted.items():
            if needs in (Needs.ONE, Needs.SOME) and not values[key]:
                raise line.error(f"this needs {key}=, with the name of a sprite type")
            for name in values[key] if isinstance(needs, Needs) else ():
                self.known(name, line)


@functools.lru_cache(maxsize=64)
def describe(text: str, file: str) -> Description:
    """Read a game; `file` names it in messages."""
    return Description(text, file)


def _sections(root: Line) -> dict[str, list[Line]]:
    sections: dict[str, list[Line]] = {name: [] for name in _SECTIONS}
    for heading in root.children:
        if str(heading) not in sections:
            raise heading.error(unknown_name("section", str(heading), _SECTIONS))
        sections[str(heading)] += heading.children
        for line in heading.children if str(heading) != "SpriteSet" else ():
            if line.children:
                raise line.children[0].error("this is indented further than the line above it")
    return sections


def _from(line: Line, given: dict[str, str]) -> dict[str, tuple[str, Line]]:
    return {key: (text, line) for key, text in given.items()}


def _parsed(text: str, default: object) -> Any:
    """`text` as a value of the default's type, or None."""
    if isinstance(default, Needs):
        several = default in (Needs.SOME, Needs.MAYBE_SOME)
        return tuple(filter(None, text.split(","))) if several else (text,)
    if isinstance(default, Direction):
        return Direction(vocabulary.DIRECTIONS[text]) if text in vocabulary.DIRECTIONS else None
    if isinstance(default, bool):
        return {"true": True, "false": False}.get(text.lower())
    if isinstance(default, int):
        return int(text) if re.fullmatch(r"[+-]?[0-9]{1,30}", text) else None
    if isinstance(default, float):
        number = re.fullmatch(
            r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)[fd]?", text
        )
        return float(number[1]) if number else None
    return text


def _check_range(line: Line, key: str, value: float) -> None:
    low, high = _RANGES.get(key, (-MOST, MOST))
    if not low <= value <= high:
        raise line.error(f"{key} must be from {low} to {high}, not {value}")
