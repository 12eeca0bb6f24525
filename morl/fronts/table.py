"""Turning rows of cells into sets of points, a few thousand rows at a time."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from morl.errors import InputError
from morl.fronts.cells import NumberFormat, is_number, label_text
from morl.fronts.columns import assign_roles
from morl.fronts.comments import Comments
from morl.fronts.layout import find_layout, trimmed
from morl.fronts.names import kind_of
from morl.fronts.reading import Options, Part, Row, check_size, option
from morl.metrics.arrays import Floats, Indices

SAMPLE_ROWS = 500
_CELLS_AT_ONCE = 20_000

# How many comments or repeated headers, blank lines, and rows of empty cells precede a row.
_Breaks: TypeAlias = tuple[int, int, int]


def read_table(
    rows: Iterable[Row],
    source: str,
    options: Options,
    *,
    names: list[str] | None = None,
    delimiter: str | None = None,
    split: Callable[[str], list[str]] = str.split,
    unit: str = "line",
) -> list[Part]:
    """Read the sets of one table.

    Parameters
    ----------
    names
        The columns' names, where the format keeps them apart from the rows.
    delimiter, split
        What parts the cells of a text file, and the function that cuts a line at it.
    unit
        What messages call a row.
    """
    rows = iter(rows)
    head, filled = [], 0
    for row in rows:
        head.append(row)
        filled += isinstance(row[1], list) and any(row[1])
        if filled == SAMPLE_ROWS:
            break
    above: list[Row] = []
    if names is None:
        names, start = find_layout(head, source, options, split, spaced=delimiter == " ")
        above, head = head[:start], head[start:]
    table = _Table(names, head, source, options, delimiter, unit, Comments(names, split))
    for line, comment in above:
        if isinstance(comment, str):
            table.comments.add(0, comment, f"{source}, {unit} {line}")
    points_rows = table.data_rows(itertools.chain(head, rows), split)
    while chunk := list(itertools.islice(points_rows, _CELLS_AT_ONCE // len(names) + 1)):
        table.add(chunk)
    return table.parts()


class _Table:
    """Collects points, each with a key: its labels, and how many breaks of each kind precede it."""

    def __init__(
        self,
        names: list[str],
        head: list[Row],
        source: str,
        options: Options,
        delimiter: str | None,
        unit: str,
        comments: Comments,
    ) -> None:
        self.names, self.source, self.options = names, source, options
        self.delimiter, self.unit, self.comments = delimiter, unit, comments
        sample = [trimmed(cells) for _, cells in head if isinstance(cells, list)]
        sample = [cells for cells in sample if cells and not self._repeats_header(cells)]
        sample = [cells for cells in sample if not _is_total(cells)]
        columns = [[row[j] if j < len(row) else "" for row in sample] for j in range(len(names))]
        self.roles = assign_roles(names, columns, source, options)
        numbers = (cell for j in self.roles.objectives for cell in columns[j])
        self.format = NumberFormat(numbers, options.decimal, delimiter)
        self.keys: dict[tuple[_Breaks, tuple[str, ...]], int] = {}
        self.points: list[Floats] = []
        self.owners: list[Indices] = []
        self.count = 0

    def data_rows(
        self, rows: Iterable[Row], split: Callable[[str], list[str]]
    ) -> Iterator[tuple[int, _Breaks, list[str]]]:
        """Yield the line, the breaks so far and the cells of each row that holds a point."""
        width, probe = len(self.names), self.roles.objectives[0]
        labelled_first = 0 in self.roles.labels and self.delimiter != " "
        breaks = (0, 0, 0)
        for line, cells in rows:
            if isinstance(cells, str):
                # A label may itself begin with "#".
                if not labelled_first or len(trimmed(split(cells))) != width:
                    breaks = (breaks[0] + 1, breaks[1], breaks[2])
                    self.comments.add(breaks[0], cells, self._where(line))
                    continue
                cells = split(cells)
            if len(cells) > width and not "".join(cells[width:]).strip() and any(cells):
                del cells[width:]
            # Most rows have a digit at the end of their first objective, and need no closer look.
            if (
                len(cells) != width
                or not cells[probe][-1:].isdigit()
                or cells[probe].strip() == self.names[probe]
                or _is_total(cells)
            ):
                blank, cells = len(cells) <= 1, trimmed(cells)
                if not cells:
                    breaks = (breaks[0], breaks[1] + blank, breaks[2] + (not blank))
                    continue
                if self._repeats_header(cells):
                    breaks = (breaks[0] + 1, breaks[1], breaks[2])
                    continue
                if _is_total(cells):
                    self.options.notes.append(f"{self._where(line)}: left out a row of totals")
                    continue
                if len(cells) > width:
                    raise InputError(
                        f"{self._where(line, width)}: the row has {len(cells)} cells but the table "
                        f"has {width} columns; see {option('delimiter')} and "
                        f"{option('header', False)} if the table was misjudged"
                    )
                cells += [""] * (width - len(cells))
            yield line, breaks, cells

    def add(self, chunk: list[tuple[int, _Breaks, list[str]]]) -> None:
        lines, breaks, rows = zip(*chunk, strict=True)
        columns = list(zip(*rows, strict=True))
        points = np.column_stack([self.format.column(columns[j]) for j in self.roles.objectives])
        for row, objective in np.argwhere(~np.isfinite(points))[:1]:
            j = self.roles.objectives[objective]
            try:
                self.format.value(columns[j][row])
            except InputError as error:
                raise InputError(f"{self._where(lines[row], j)}: {error}") from None
        for j in (*self.roles.labels, *self.roles.unused):
            wanted = j in self.roles.labels
            if odd := [cell for cell in set(columns[j]) if bool(cell.strip()) != wanted]:
                fault = "the set's name is missing" if wanted else "the cells above are empty"
                where = self._where(lines[min(map(columns[j].index, odd))], j)
                remedy = option("labels" if wanted else "objectives")
                raise InputError(f"{where}: {fault}; {remedy} chooses the columns")
        labels = list(zip(*(columns[j] for j in self.roles.labels), strict=True))
        keys = zip(breaks, labels or [()] * len(rows), strict=True)
        self.owners.append(np.array([self.keys.setdefault(key, len(self.keys)) for key in keys]))
        self.points.append(points)
        self.count += len(points)
        check_size(self.source, self.count, points.shape[1], len(self.keys) // 20)

    def parts(self) -> list[Part]:
        texts = {labels: tuple(map(label_text, labels)) for _, labels in self.keys}
        stated = self.comments.labels((key[0][0] for key in self.keys), not self.roles.labels)
        if any(kind_of(self.names[j]) == "discount" for j in self.roles.labels):
            stated.clear()
        keys = self._set_keys(
            [
                (breaks, (*texts[labels], *(values[breaks[0]] for values in stated.values())))
                for breaks, labels in self.keys
            ]
        )
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        check_size(self.source, 0, 0, len(numbers))
        owners = np.array([numbers[key] for key in keys])[np.concatenate(self.owners)]
        points = np.concatenate(self.points)
        self.points.clear()
        if (np.diff(owners) < 0).any():
            points = points[np.argsort(owners, kind="stable")]
        sets = np.split(points, np.bincount(owners).cumsum()[:-1])
        self._note_settings(sets)

        names = tuple(self.names[j] for j in self.roles.objectives)
        titles = [self.names[j] or f"column {j + 1}" for j in self.roles.labels] + [*stated]
        titles = [t if titles.count(t) == 1 else f"{t} {i}" for i, t in enumerate(titles, 1)]
        blocks = Counter(labels for _, labels in numbers)
        seen: Counter[tuple[str, ...]] = Counter()
        parts = []
        for (_, labels), values in zip(numbers, sets, strict=True):
            seen[labels] += 1
            tags = dict(zip(titles, labels, strict=True))
            if blocks[labels] > 1:
                tags["run" if "set" in tags else "set"] = str(seen[labels])
            parts.append(Part(values, tags, names if all(names) else None))
        return parts

    def _set_keys(
        self, keys: list[tuple[_Breaks, tuple[str, ...]]]
    ) -> list[tuple[int, tuple[str, ...]]]:
        """Keep, of the breaks in each key, those that part sets."""

        def counting(kinds: int) -> list[tuple[int, tuple[str, ...]]]:
            return [(sum(breaks[:kinds]), labels) for breaks, labels in keys]

        if self.options.blank_lines:
            return counting(3 if self.options.blank_lines == "split" else 1)
        if any(kind_of(self.names[j]) in ("run", "set") for j in self.roles.labels):
            return counting(0)
        bare = not any(self.names) and not self.roles.labels
        splits = bare or (self.delimiter == " " and not self.roles.labels)
        chosen = counting(2 if splits else 1)
        if (count := len(set(chosen))) < len(set(counting(3))):
            self.options.notes.append(
                f"{self.source}: empty rows are skipped; if they part sets, "
                f"use {option('blank_lines', 'split')}"
            )
        elif count > len(set(counting(1))) and not (bare and self.delimiter == " "):
            self.options.notes.append(
                f"{self.source}: blank lines are taken to part {count} sets; if they mean "
                f"nothing, use {option('blank_lines', 'ignore')}"
            )
        return chosen

    def _note_settings(self, sets: list[Floats]) -> None:
        """Point out an objective that behaves like a setting of each run, such as a step size."""
        several = [points for points in sets if len(points) > 2]
        if len(several) < 2 or self.options.objectives is not None:
            return
        fixed = np.all([(points == points[0]).all(axis=0) for points in several], axis=0)
        for j in np.compress(fixed, self.roles.objectives).tolist():
            self.options.notes.append(
                f"{self.source}: {self.names[j] or f'column {j + 1}'} is constant within each set, "
                f"but is taken for an objective; {option('labels')} and {option('objectives')} "
                "choose the columns"
            )

    def _repeats_header(self, cells: list[str]) -> bool:
        if not any(self.names) or all(map(is_number, self.names)):
            return False
        return [" ".join(cell.lstrip("\ufeff").split()) for cell in cells] == self.names

    def _where(self, line: int, column: int | None = None) -> str:
        place = f"{self.source}, {self.unit} {line}"
        if column is None:
            return place
        name = self.names[column] if column < len(self.names) else ""
        return f"{place}, column {column + 1}" + (f" ({name!r})" if name else "")


def _is_total(cells: list[str]) -> bool:
    return cells[0].lower() in ("total", "totals", "total:", "grand total")
