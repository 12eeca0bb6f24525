"""Telling a table's objectives from the columns that name its sets, and from those to leave out.

A column that cannot be an objective, by its name, is left out. One that might not be is kept, and
either way a note says so.
"""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from morl.errors import InputError
from morl.fronts import names as called
from morl.fronts.cells import is_missing, is_number, is_whole, resembles_number
from morl.fronts.literals import is_bracketed, points_in
from morl.fronts.names import kind_of
from morl.fronts.reading import (
    NoFrontError,
    Options,
    Part,
    condition,
    listed,
    option,
    pick,
    quoted,
)

_CHOOSE = f"{option('objectives')} chooses the objectives"

# A column, and the place in its vectors if it holds any.
Objective: TypeAlias = tuple[int, int | None]


class Column(NamedTuple):
    """A column's name and first cells. `length` is that of the vectors in them, or 0."""

    name: str
    title: str
    cells: list[str]
    length: int

    @classmethod
    def of(cls, name: str, title: str, cells: list[str]) -> "Column":
        filled = [cell for cell in cells if cell and not is_missing(cell)]
        lengths = Counter(len(points[0]) for points in map(points_in, filled) if points)
        usual = (length for length, count in lengths.items() if 2 * count > len(filled))
        return cls(name, title, cells, next(usual, 0))

    @property
    def content(self) -> Literal["numbers", "labels", "text", "index", "remarks", "nothing"]:
        if not (filled := [cell for cell in self.cells if cell]):
            return "nothing"
        if (kind := kind_of(self.name)) in ("method", "discount"):
            return "labels"
        if self.length or 2 * sum(map(_is_list, filled)) > len(filled):
            if called.accompanies_front(self.name) or (kind == "index" and not self.length):
                return "index"
        elif kind == "index" and "stamp" in self.name.casefold():
            return "index"
        elif kind and all(is_whole(cell) for cell in filled if is_number(cell)):
            return "index" if kind == "index" else "labels"  # a "run" of fractions is measured
        elif any(map(resembles_number, filled)) or all(map(is_missing, filled)):
            return "numbers"
        elif called.is_parameter(self.name) or self.name == "duration":
            return "index"
        unique = len(set(filled)) == len(self.cells) > (1 if self.length else 2)
        return "remarks" if unique or len(filled) < len(self.cells) else "text"


def _is_list(cell: str) -> bool:
    return is_bracketed(cell) and not (cell[0] == "(" and is_number(cell[1:-1]))


class Roles(NamedTuple):
    """`unused` columns were empty in the sample, and must stay so."""

    objectives: list[Objective]
    labels: list[int]
    unused: list[int]


def assign_roles(
    columns: list[Column],
    source: str,
    options: Options,
    selecting: Collection[int],
    stated: Sequence[int],
    spread: bool,
) -> Roles:
    """Decide from the columns' names and their first cells, where the options do not.

    `selecting` are the columns that conditions fix, and `stated` the objectives that the file
    declares. With `spread`, a user's numbers count each value in a vector as a column.
    """
    names = [column.name for column in columns]
    if {"eum", "reference_kind"} <= {*names}:
        raise NoFrontError(f"{source} holds the scores that morl wrote, not points")
    tags = dict.fromkeys(columns[0].cells)
    tagged = len(tags) > 1 and options.labels is None and all(t.endswith(":") for t in tags)
    if tagged and not any(names) and _is_list(columns[-1].cells[0]):
        raise NoFrontError(
            f"{source} is no table, since its lines are labelled {quoted(tags)}; keep those that "
            f"hold points, as in {condition('0', columns[0].cells[0])}"
        )
    labels: list[int] | None = [] if stated else None
    if options.labels is not None:
        none = listed(options.labels) == ["none"] and "none" not in names
        labels = [] if none else pick(options.labels, names, "column", source)
    contents: dict[int, str] = {
        j: c.content for j, c in enumerate(columns) if j not in (labels or ())
    }
    if any(names) and not names[0] and all(map(is_whole, columns[0].cells)) and 0 in contents:
        contents[0] = "index"

    objectives: list[Objective] = [(j, None) for j in stated]
    unused = []
    if options.objectives is not None:
        objectives = _picked(columns, listed(options.objectives), source, spread)
    elif not stated:
        free = {j: content for j, content in contents.items() if j not in selecting}
        objectives = [o for j in _guess(columns, free, source, options) for o in _whole(columns, j)]
        unused = [j for j, content in free.items() if content == "nothing"]
    taken = {j for j, _ in objectives}
    if not taken:
        raise NoFrontError(f"{source} has no column of objectives among {names}; {_CHOOSE}")
    if both := taken & {*(labels or ())}:
        raise InputError(f"{source}: column {both.pop()} cannot be both an objective and a label")
    if labels is None:
        rest = {j: content for j, content in contents.items() if j not in taken}
        labels = _guess_labels(columns, rest, min(taken), source, options)
    left = [c for j, c in enumerate(columns) if j not in (*taken, *labels) and any(c.cells)]
    options.leave_out("column", ["variables"] if stated and left else [c.title for c in left])
    for column in left:
        if kind_of(column.name) == "discount" and len({*column.cells}) > 1:
            choice = condition(column.name, column.cells[0])
            options.note(source, f"sets mix values under several γ; {choice} keeps one")
    return Roles(objectives, labels, unused)


def name_of(columns: list[Column], objective: Objective) -> str:
    name, place = columns[objective[0]].name, objective[1]
    return name if place is None or not name else f"{name}_{place}"


def _whole(columns: list[Column], j: int) -> list[Objective]:
    return [(j, place) for place in range(columns[j].length)] or [(j, None)]


def _picked(columns: list[Column], items: list[str], source: str, spread: bool) -> list[Objective]:
    """A user may name a column of vectors, or single values in them, such as `returns_0`."""
    choices = [(column.name, _whole(columns, j)) for j, column in enumerate(columns)]
    choices += [(name_of(columns, o), [o]) for _, each in choices for o in each if o[1] is not None]
    if spread:

        def order(choice: tuple[str, list[Objective]]) -> tuple[bool, int]:
            column = columns[j := choice[1][0][0]]
            return len(choice[1]) > 1 or (column.length > 0 and column.content == "index"), j

        choices.sort(key=order)
    chosen = pick(items, [name for name, _ in choices], "column", source)
    return [objective for i in chosen for objective in choices[i][1]]


def _guess(
    columns: list[Column], contents: dict[int, str], source: str, options: Options
) -> list[int]:
    """The columns that hold the objectives."""
    names = [column.name for column in columns]
    numbers = [j for j, content in contents.items() if content == "numbers"]
    plain = [j for j in numbers if not called.is_no_objective(names[j], names)]
    likely = [j for j in plain if not _is_doubtful(columns[j])]
    vectors = [j for j in contents if columns[j].length and contents[j] not in ("index", "labels")]
    fronts = [j for j in vectors if called.names_front(names[j])]
    family = r"(f|obj|objective|values|fitness) \d+|(values|objectives) .+"
    declared = [j for j in plain if re.fullmatch(family, called.words(names[j]))]
    returns = [j for j in plain if called.stem_of(names[j]) and called.names_front(names[j])]

    if len(declared) > 1:
        chosen = [j for j in declared if called.stem_of(names[j])]
        chosen = chosen if len(chosen) > 1 else declared
    elif fronts or (vectors and len(likely) < 2):
        if len(chosen := fronts or vectors) > 1:
            raise NoFrontError(
                f"{source} has vectors in columns {quoted([names[j] or str(j) for j in chosen])}"
                f": name the one that holds the points with {option('objectives')}"
            )
    elif len(returns) > 1 and {*likely} <= {*returns}:
        chosen = returns
    elif len(likely) < 2 and any(called.is_metric(names[j]) for j in numbers):
        raise NoFrontError(f"{source} seems to hold metrics, not points: {names}; else {_CHOOSE}")
    else:
        chosen = plain if len(plain) > 1 else numbers

    lists = [j for j in contents if contents[j] == "remarks" and points_in(columns[j].cells[0])]
    empty = [j for j in contents if contents[j] == "nothing" and (names[j] or not any(names))]
    if chosen and (left := sorted({*numbers, *vectors, *lists, *empty} - {*chosen})):
        shown = quoted([columns[j].title for j in left])
        options.note(source, f"{shown} {'are' if left[1:] else 'is'} not scored; {_CHOOSE}")
    for j in chosen:
        if any(names) and not names[j]:
            raise InputError(
                f"{source}: column {j + 1} has numbers but no name, so it may or may not be "
                f"an objective; list the objectives with {option('objectives')}"
            )
    if len(chosen) > 1 and chosen != declared:
        _note_names([columns[j] for j in chosen], source, options)
    return chosen


def _is_doubtful(column: Column) -> bool:
    if "weight" in column.name.casefold():  # a bridge's, or a preference
        return all(re.fullmatch(r"0([.,]\d*)?|1([.,]0*)?", cell) for cell in column.cells)
    return called.may_be_no_objective(column.name)


def _note_names(objectives: list[Column], source: str, options: Options) -> None:
    """Point out objectives whose names set them apart from the others."""
    names = [column.name for column in objectives]
    stems = Counter(map(called.stem_of, names))
    family = max(stems, key=lambda stem: (stem is not None) * stems[stem])
    if family and stems[family] == len(names):
        return

    def is_odd(column: Column) -> bool:
        own = f" {called.words(column.name)} "
        derived = any(f" {called.words(n)} " in own for n in names if n and n != column.name)
        apart = family and stems[family] > 1 and called.stem_of(column.name) != family
        doubtful = _is_doubtful(column) or (column.name == "x" and "y" not in names)
        odd = len(names) > 2 and (derived or apart or doubtful)
        return odd or called.is_no_objective(column.name, names)

    if odd := [column.name for column in objectives if is_odd(column)]:
        taken = "are taken for objectives" if odd[1:] else "is taken for an objective"
        options.note(source, f"{quoted(odd)} {taken}, but may be something else; {_CHOOSE}")


def note_values(parts: list[Part], source: str, options: Options) -> None:
    """Point out objectives whose values look like a setting, row numbers or weights."""
    d, names = parts[0].points.shape[1], parts[0].objectives
    sets = [part.points[:500] for part in parts[:100] if part.points.shape[1] == d]
    points, several = np.concatenate(sets), [each for each in sets if len(each) > 1]
    doubts: dict[str, Sequence[int]] = {}
    if sum(len(each) > 2 for each in sets) > 1 or (names and d > 2 and len(points) > 2):
        fixed = [(each == each[0]).all(axis=0) for each in several] or [np.zeros(d, bool)]
        doubts["constant within each set"] = np.flatnonzero(np.all(fixed, axis=0)).tolist()
    if d > 2 and len(sets[0]) > 4 and sets[0][0, 0] in (0, 1):
        steps = {*np.diff(sets[0][:, 0]).tolist()}
        doubts["counting rows or runs"] = [0] * (steps in ({1}, {0, 1}))
    shares = ((points >= 0) & (points <= 1)).all(axis=0) & (np.ptp(points, axis=0) > 0)
    for start, end in itertools.combinations(range(d + 1), 2) if d < 20 < 7 * len(points) else ():
        some = 1 < end - start < d - 1 and shares[start:end].all()
        if some and (abs(points[:, start:end].sum(axis=1) - 1) < 1e-3).all():
            doubts["summing to 1, like weights"] = range(start, end)
    for doubt, found in doubts.items():
        if found:
            shown = quoted([names[j] if names else f"objective {j}" for j in found])
            options.note(source, f"{shown}, though {doubt}, will be scored; {_CHOOSE}")
    if len(sets) > 2 and all(len(s) == 2 and s[0].min() >= 0 and s[0].sum() == 1 for s in sets):
        options.note(source, "each set may be a weight and its point: save the points alone if so")
    if not names and sets[0][0].tolist() == [len(parts[0].points) - 1, d] and (points % 1).any():
        options.note(
            source, f"the first row may be the table's size; if so, use {option('header', True)}"
        )
    if not names and d > 9 and 1 < len(sets[0]) < d / 2:
        options.note(source, f"each row is taken for one point in {d} objectives; {_CHOOSE}")


def _guess_labels(
    columns: list[Column], contents: dict[int, str], first: int, source: str, options: Options
) -> list[int]:
    """The columns that name the sets. `first` is the first that holds an objective."""
    labels = [j for j, content in contents.items() if content in ("labels", "text")]
    varying = [j for j in labels if len({*columns[j].cells}) > 1]
    rows = list(zip(*(columns[j].cells for j in varying), strict=True))
    single = len({*rows}) == len(rows) > 2
    remarks = [j for j, content in contents.items() if content == "remarks"]
    # To a tuner a trial is one point, and to others it is a run.
    trials = [j for j in varying if called.words(columns[j].name).startswith("trial")]
    if single and all(kind_of(columns[j].name) == "run" for j in varying):
        remarks += trials
    labels = [
        j for j in labels if j < first or contents[j] != "text" or not _is_list(columns[j].cells[0])
    ]
    if remarks := [j for j in remarks if not _is_list(columns[j].cells[0])]:
        shown = quoted([columns[j].title for j in remarks])
        options.note(source, f"{shown} will name no sets; {option('labels')} chooses what does")
    labels = [j for j in labels if j not in remarks]
    for j in (j for j in varying if j in labels):
        cells, kind = columns[j].cells, kind_of(columns[j].name)
        in_blocks = len(list(itertools.groupby(cells))) == len({*cells})
        named = any(kind_of(columns[k].name) for k in labels)
        # Numbers among the objectives, under a name such as "environment", may be one more.
        amid = j > first and all(map(is_number, cells)) and kind not in ("discount", "run")
        unnamed = kind is None and (named or j > first or not in_blocks)
        if kind == "stage" or amid or unnamed or (single and (j in trials or varying == [j])):
            sure = [
                columns[k].name or str(k) for k in labels if k != j and kind_of(columns[k].name)
            ]
            options.note(
                source,
                f"each value of {columns[j].title!r} is taken for a set of its own; "
                f"{option('labels', ','.join(sure) or 'none')} joins them"
                + f", and {_CHOOSE}"
                * amid,
            )
    return labels
