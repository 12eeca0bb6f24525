"""Named sets of points, and how the sets of several files are lined up, named and grouped."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from morl.errors import InputError
from morl.fronts.names import is_run, kind_of
from morl.fronts.reading import Columns, Part, condition, listed, option, pick, quoted
from morl.metrics.arrays import Floats

# "seed3" or "run_07" anywhere in a path, or the number of jMetal's "FUN3" and "FUN.3".
_RUN_IN_PATH = re.compile(
    r"[-_. ]*(?<![a-z])(?:seed|run|trial|rep)[-_= ]?\d+|(?<=FUN)\.?\d+$", re.IGNORECASE
)


@dataclass(frozen=True, eq=False, repr=False)
class Fronts(Mapping[str, Floats]):
    """A mapping from each set's name to its `(n, d)` array, in the files' order, units and signs.

    Attributes
    ----------
    objectives
        The objectives' names; `"objective 0"` and so on where the files give none.
    directions
        `"maximise"` or `"minimise"` for each objective.
    groups
        Each set's group. The sets of one group are runs of the same thing.
    labels
        For each set, the values of the columns that name it, and its `"file"`.
    """

    _sets: dict[str, Floats]
    objectives: tuple[str, ...]
    directions: tuple[str, ...]
    groups: dict[str, str]
    labels: dict[str, dict[str, str]]
    _left_out: Mapping[tuple[str, str], int] = field(default_factory=dict)
    _paths: dict[str, Path] = field(default_factory=dict)  # by the label "file"

    def summary(self) -> str:
        """What was read, as objectives and as labels, and what was left out."""

        def counted(count: int, what: str) -> str:
            return f"{count:,} {what}{'s' * (count != 1)}"

        labels = dict.fromkeys(name for tags in self.labels.values() for name in tags)
        if len({tags.get("file") for tags in self.labels.values()}) == 1:
            labels.pop("file", None)
        kinds: dict[str, list[str]] = {}
        for what, name in self._left_out:
            kinds.setdefault(what, []).append(name)
        left = [
            f"{what}{'s' * (len(names) > 1)} {quoted(names)}"
            if any(names)
            else counted(self._left_out[what, ""], what)
            for what, names in kinds.items()
        ]
        points = counted(sum(map(len, self.values())), "point")
        return (
            f"Read {counted(len(self), 'set')}, {points}. Objectives: {self._aims()}. "
            f"Labels: {quoted(labels) or 'none'}. Left out: {'; '.join(left) or 'nothing'}."
        )

    def _aims(self) -> str:
        return ", ".join(map(" ".join, zip(self.directions, self.objectives, strict=True)))

    @property
    def signs(self) -> Floats:
        """−1 for each objective that is minimised, else 1."""
        return np.array([-1.0 if way == "minimise" else 1.0 for way in self.directions])

    def maximised(self) -> dict[str, Floats]:
        """The sets with minimised objectives negated, as `morl.metrics` takes them."""
        signs = self.signs
        return {name: points * signs + 0.0 for name, points in self.items()}

    def members(self) -> dict[str, list[str]]:
        """The names of each group's sets."""
        members: dict[str, list[str]] = {}
        for name, group in self.groups.items():
            members.setdefault(group, []).append(name)
        return members

    def __getitem__(self, name: str) -> Floats:
        return self._sets[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sets)

    def __len__(self) -> int:
        return len(self._sets)

    def __repr__(self) -> str:
        names = ", ".join(map(repr, list(self)[:3])) + (", …" if len(self) > 3 else "")
        return f"<Fronts {names}: {self._aims()}>"


def collect(
    sets: list[tuple[str, Part]],
    minimise: Columns | None,
    left_out: Mapping[tuple[str, str], int],
    notes: list[str],
) -> Fronts:
    """Join the sets, each given with its file's name."""
    model_file, model = next((entry for entry in sets if entry[1].objectives), sets[0])
    d = model.points.shape[1]
    objectives = model.objectives or default_objectives(d)
    arrays, stated = [], {}
    for file, part in sets:
        own = part.objectives or default_objectives(part.points.shape[1])
        if len(own) != d:
            ours, theirs = {"file": file, **part.labels}, {"file": model_file, **model.labels}
            key = next((key for key in theirs if ours.get(key) != theirs[key]), "file")
            raise InputError(
                f"{key} {ours.get(key)!r} has {len(own)} objectives ({', '.join(own[:9])}) but "
                f"{theirs[key]!r} has {d} ({', '.join(objectives[:9])}); {option('objectives')} "
                f"chooses columns, and {condition(key, theirs[key])} chooses sets"
            )
        order = line_up(own, file, objectives, model_file, notes)
        arrays.append(part.points if order == sorted(order) else part.points[:, order])
        if part.minimise:
            stated[tuple(part.minimise[j] for j in order)] = file
    names, groups = _names_and_groups(sets)
    notes += _near_duplicates(groups)
    return Fronts(
        dict(zip(names, arrays, strict=True)),
        objectives,
        tuple(
            "minimise" if down else "maximise"
            for down in _minimised(minimise, stated, objectives, notes)
        ),
        dict(zip(names, groups, strict=True)),
        {name: {"file": f, **part.labels} for name, (f, part) in zip(names, sets, strict=True)},
        left_out,
    )


def default_objectives(d: int) -> tuple[str, ...]:
    return tuple(f"objective {j}" for j in range(d))


def line_up(
    names: tuple[str, ...], source: str, wanted: tuple[str, ...], model: str, notes: list[str]
) -> list[int]:
    """The order in which to take the objectives `names` so that they are those `wanted`."""
    d = len(wanted)
    if len(names) != d:
        raise InputError(
            f"{source} has {len(names)} objectives ({', '.join(names)}) but {model} has {d} "
            f"({', '.join(wanted)}); {option('objectives')} chooses columns"
        )
    ours, theirs = ([name.casefold() for name in side] for side in (names, wanted))
    if ours == theirs or default_objectives(d) in (names, wanted):
        return list(range(d))
    if len(set(ours)) == d and set(ours) == set(theirs):
        return [ours.index(name) for name in theirs]
    clash = f"{source} has the objectives {list(names)} but {model} has {list(wanted)}"
    if any(name in theirs and theirs[j] != name for j, name in enumerate(ours)):
        raise InputError(f"{clash}: give them the same names")
    notes.append(f"{clash}; they are matched by position")
    return list(range(d))


def _minimised(
    given: Columns | None,
    stated: dict[tuple[bool, ...], str],
    objectives: tuple[str, ...],
    notes: list[str],
) -> tuple[bool, ...]:
    d = len(objectives)
    if given is None:
        if len(stated) > 1:
            raise InputError(
                f"{' and '.join(stated.values())} disagree on which objectives are minimised; "
                f"settle it with {option('minimise')}"
            )
        return next(iter(stated), (False,) * d)
    if isinstance(given, bool) or listed(given) in (["all"], ["none"]):
        minimised = (given is True or (given is not False and listed(given) == ["all"]),) * d
    elif all(item in ("True", "False") for item in listed(given)) and len(listed(given)) == d:
        minimised = tuple(item == "True" for item in listed(given))
    else:
        chosen = pick(given, objectives, "objective")
        minimised = tuple(j in chosen for j in range(d))
    notes += [
        f"{option('minimise')} overrides the directions that {file} states"
        for directions, file in stated.items()
        if directions != minimised
    ]
    return minimised


def _names_and_groups(sets: list[tuple[str, Part]]) -> tuple[list[str], list[str]]:
    """A name holds what tells a set from the others; its group holds the same but for the run."""
    everywhere = Counter(item for _, part in sets for item in part.labels.items())
    several_files = len({file for file, _ in sets}) > 1

    def describe(file: str, part: Part, with_file: bool) -> tuple[str, str]:
        telling = {
            key: value
            for key, value in part.labels.items()
            if everywhere[key, value] < len(sets)
            or kind_of(key) not in ("problem", "discount", "stage")
        }
        runs = [value for key, value in telling.items() if is_run(key, value)]
        group = [value for key, value in telling.items() if not is_run(key, value)]
        if group and not with_file:
            return "/".join(group + runs), "/".join(group)
        stem = re.sub("/+", "/", _RUN_IN_PATH.sub("", file)).strip("/-_. ") or "runs"
        return "/".join([file, *group, *runs]), "/".join([stem, *group])

    for with_file in (False, several_files):
        names, groups = zip(*(describe(*entry, with_file) for entry in sets), strict=True)
        if len(set(names)) == len(names):
            return list(names), list(groups)
    return [f"{name} ({number})" for number, name in enumerate(names, 1)], list(groups)


def _near_duplicates(groups: list[str]) -> Iterator[str]:
    first: dict[str, str] = {}
    for group in dict.fromkeys(groups):
        plain = unicodedata.normalize("NFKC", group).casefold().rstrip(".\0")
        if first.setdefault(plain, group) != group:
            yield f"{first[plain]!r} and {group!r} are spelt differently, so they are kept apart"
