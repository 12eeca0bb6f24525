"""The task spec of RL-Glue 3.0, with MORL-Glue's count of objectives."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from morl.errors import ProtocolError
from morl.protocols.glue.codec import MOST_ITEMS

Range: TypeAlias = tuple[float, float]

_SPEC = re.compile(
    r"VERSION RL-Glue-3\.0 PROBLEMTYPE (\S+) DISCOUNTFACTOR (\S+) "
    r"(?:NUMOFOBJECTIVES ([0-9]{1,6}) )?"
    r"OBSERVATIONS (?>(.*?)ACTIONS )(?>(.*?)REWARDS )(\( [^()]*\)) "
)
_RANGES = r"((?:\( [^()]*\) )+)"
_SPACE = re.compile(rf"(?:INTS {_RANGES})?(?:DOUBLES {_RANGES})?(?:CHARCOUNT ([0-9]{{1,6}}) )?")
_INFINITE = {"NEGINF": -math.inf, "POSINF": math.inf}


class Space(NamedTuple):
    ints: tuple[Range, ...] = ()
    doubles: tuple[Range, ...] = ()
    chars: int = 0


class TaskSpec(NamedTuple):
    """`objectives` is None in plain RL-Glue. A bound that is not given is infinite."""

    observations: Space
    actions: Space
    rewards: Range
    gamma: float = 1.0
    objectives: int | None = None
    problem_type: str = "episodic"
    extra: str = ""

    def __str__(self) -> str:
        count = "" if self.objectives is None else f"NUMOFOBJECTIVES {self.objectives} "
        return (
            f"VERSION RL-Glue-3.0 PROBLEMTYPE {self.problem_type} DISCOUNTFACTOR {self.gamma!r} "
            f"{count}OBSERVATIONS {_show_space(self.observations)}"
            f"ACTIONS {_show_space(self.actions)}"
            f"REWARDS {_show_ranges([self.rewards], float)}EXTRA {self.extra}"
        )


def is_multi_objective(text: str) -> bool:
    return "NUMOFOBJECTIVES" in text.partition("OBSERVATIONS")[0].split()


def parse(text: str) -> TaskSpec:
    head, _, extra = text.partition("EXTRA")
    found = _SPEC.fullmatch("".join(f"{token} " for token in re.findall(r"[()]|[^\s()]+", head)))
    try:
        if not found or len(rewards := _ranges(found[6])) != 1:
            raise ValueError("it does not follow the grammar of RL-Glue-3.0")
        if not 0 <= (gamma := float(found[2])) <= 1:
            raise ValueError("its discount factor is not from 0 to 1")
        count = None if found[3] is None else int(found[3])
        spaces = _space(found[4]), _space(found[5])
        return TaskSpec(*spaces, rewards[0], gamma, count, found[1], extra.strip())
    except ValueError as error:
        raise ProtocolError(f"cannot read the task spec {text!r:.100}: {error}") from None


def _space(text: str) -> Space:
    if not (found := _SPACE.fullmatch(text)):
        raise ValueError(f"{text!r:.40} is not a space")
    return Space(_ranges(found[1] or ""), _ranges(found[2] or ""), int(found[3] or 0))


def _ranges(text: str) -> tuple[Range, ...]:
    ranges: list[Range] = []
    for inside in re.findall(r"\((.*?)\)", text):
        *repeat, low, high = inside.split()
        count = int(repeat[0]) if repeat else 1
        bounds = _bound(low, -math.inf), _bound(high, math.inf)
        if (
            len(repeat) > 1
            or not 0 <= count <= MOST_ITEMS - len(ranges)
            or not bounds[0] <= bounds[1]
        ):
            raise ValueError(f"({inside:.40}) is not a range that can be used")
        ranges += [bounds] * count
    return tuple(ranges)


def _bound(word: str, unspecified: float) -> float:
    return unspecified if word == "UNSPEC" else _INFINITE.get(word) or float(word)


def _show_space(space: Space) -> str:
    ints = f"INTS {_show_ranges(space.ints, int)}" if space.ints else ""
    doubles = f"DOUBLES {_show_ranges(space.doubles, float)}" if space.doubles else ""
    return ints + doubles + (f"CHARCOUNT {space.chars} " if space.chars else "")


def _show_ranges(ranges: Iterable[Range], kind: type) -> str:
    words, text = {bound: word for word, bound in _INFINITE.items()}, ""
    for bounds, run in itertools.groupby(ranges):
        count = len(list(run))
        low, high = (words.get(bound) or repr(kind(bound)) for bound in bounds)
        text += f"({count} {low} {high}) " if count > 1 else f"({low} {high}) "
    return text
