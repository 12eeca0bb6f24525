"""Telling a table's objectives from the columns that name its sets, and from those to leave out."""

import re
from typing import Literal, NamedTuple

from morl.errors import InputError
from morl.fronts.cells import counts_rows, is_missing, is_number, is_whole, resembles_number
from morl.fronts.names import kind_of, may_be_no_objective, numbered_as
from morl.fronts.reading import NoFrontError, Options, option, pick


class Roles(NamedTuple):
    """Positions of columns. `unused` ones were empty in the sample, and must stay so."""

    objectives: list[int]
    labels: list[int]
    unused: list[int]


def assign_roles(
    names: list[str], columns: list[list[str]], source: str, options: Options
) -> Roles:
    """Decide from the columns' names and their first cells, where the options do not."""
    try:
        objectives, labels = (
            None if given is None else pick(given, names, "column")
            for given in (options.objectives, options.labels)
        )
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if both := set(objectives or ()) & set(labels or ()):
        raise InputError(f"{source}: column {both.pop()} cannot be both an objective and a label")

    free = [j for j in range(len(names)) if j not in (*(objectives or ()), *(labels or ()))]
    contents = {j: _content(names[j], columns[j], indexes=any(names) and j == 0) for j in free}

    def holding(content: str) -> list[int]:
        return [j for j in free if contents[j] == content]

    def leave_out(left: list[int], reason: str, remedy: str) -> None:
        if left:
            shown = ", ".join(repr(names[j] or j) for j in left)
            options.notes.append(
                f"{source}: left out {shown} ({reason}); {option(remedy)} chooses the columns"
            )

    unused = []
    if objectives is None:
        objectives, unused = _without_extras(holding("numbers"), names), holding("nothing")
        leave_out(sorted({*holding("numbers")} - {*objectives}), "by name", "objectives")
        leave_out([j for j in unused if names[j] or not any(names)], "empty", "objectives")
        _check_objectives(objectives, names, columns, source, options)
    if not objectives:
        raise NoFrontError(
            f"{source} has no column of objectives among {names}; "
            f"name them with {option('objectives')}"
        )
    if labels is None:
        labels = holding("labels")
        leave_out(holding("remarks"), "text that names no sets", "labels")
        named = any(kind_of(names[j]) for j in labels)
        for j in labels:
            kind = kind_of(names[j])
            # Numbers among the objectives, under a name such as "environment", may be one more.
            amid = j > min(objectives) and all(map(is_number, columns[j])) and kind != "discount"
            amid = amid and not re.search("seed|run|trial|rep", names[j], re.IGNORECASE)
            if len(set(columns[j])) > 1 and (kind == "stage" or (named and kind is None) or amid):
                options.notes.append(
                    f"{source}: each value of {names[j] or j!r} is taken for a set of its own; "
                    f"{option('labels')} and {option('objectives')} choose the columns"
                )
    return Roles(objectives, labels, unused)


def _content(
    name: str, cells: list[str], *, indexes: bool
) -> Literal["numbers", "labels", "index", "remarks", "nothing"]:
    filled = [cell for cell in cells if cell]
    if not filled:
        return "nothing"
    kind = kind_of(name)
    # A "run" or an "index" of fractions is something measured.
    whole = all(is_whole(cell) for cell in filled if is_number(cell))
    if kind == "index" and (whole or "stamp" in name.casefold()):
        return "index"
    if kind in ("method", "discount") or (kind and whole):
        return "labels"
    if any(map(resembles_number, filled)) or all(map(is_missing, filled)):
        return "index" if indexes and not name and whole else "numbers"
    unique = len(set(filled)) == len(cells) > 2
    return "remarks" if unique or len(filled) < len(cells) else "labels"


def _without_extras(numeric: list[int], names: list[str]) -> list[int]:
    """Leave out what stands beside `f1, f2, …`, and numbered variables or weights."""
    declared = [j for j in numeric if numbered_as("f|obj|objective", names[j])]
    if len(declared) > 1:
        return declared
    rest = [j for j in numeric if not numbered_as("x|var|variable|w|weight", names[j])]
    return rest if 1 < len(rest) < len(numeric) - 1 else numeric


def _check_objectives(
    objectives: list[int], names: list[str], columns: list[list[str]], source: str, options: Options
) -> None:
    if any(names):
        for j in objectives:
            if not names[j]:
                raise InputError(
                    f"{source}: column {j + 1} has numbers but no name, so it may or may not be "
                    f"an objective; list the objectives with {option('objectives')}"
                )
            if len(objectives) > 2 and may_be_no_objective(names[j]):
                options.notes.append(
                    f"{source}: {names[j]!r} is taken for an objective; if it is a setting or a "
                    f"stage of training, {option('labels')} and {option('objectives')} choose the "
                    "columns"
                )
    elif len(objectives) > 2 and len(columns[0]) > 4 and counts_rows(columns[0]):
        options.notes.append(
            f"{source}: the first column counts the rows, but is taken for an objective; "
            f"{option('objectives')} chooses the columns"
        )
