"""Where the two steps meet: a table as any format gives it, and its columns."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from morl.errors import InputError
from morl.fronts import cells as written
from morl.fronts.literals import is_bracketed, points_in
from morl.metrics.arrays import Floats, Indices

SAMPLE_ROWS = 500
Cells: TypeAlias = NDArray[Any]  # numbers, or else all text


@dataclass(eq=False)
class Table:
    """Columns of cells, with what their file says about them."""

    source: str
    names: list[str] = field(default_factory=list)  # empty for a column without one
    columns: list[Cells] = field(default_factory=list)  # one more if some row is too long
    lines: Indices = field(default_factory=lambda: np.arange(0))  # each row's, in the file
    unit: str = "row"  # what `lines` count
    decimal: str | None = None
    labels: dict[str, str] = field(default_factory=dict)  # the sheet or keys that lead here
    facts: dict[str, str] = field(default_factory=dict)  # the plain values beside those keys
    marks: list[int] = field(default_factory=list)  # the lines that part sets
    gaps: list[int] = field(default_factory=list)  # those that may, such as blank ones
    gaps_mean: Literal["sets", "perhaps sets", "nothing", "unknown"] = "nothing"
    headings: dict[str, list[str]] = field(default_factory=dict)  # labels between the marks
    declared: Sequence[int] = ()  # the objectives' columns, names and directions, if stated
    objectives: Sequence[str] = ()
    minimise: Sequence[bool] = ()
    spread: bool = False  # whether a user's numbers count each value in a vector as a column
    refusal: InputError | None = None  # why there are no cells, in case the table is wanted

    @classmethod
    def of(cls, source: str, names: Iterable[Any], columns: Iterable[Any]) -> Self:
        """From columns of values of any type."""
        cells = [_as_cells(column) for column in columns]
        titles = [written.label_text(written.as_cell(name)) for name in names]
        return cls(source, titles or [""] * len(cells), cells, np.arange(len(cells[0])) + 1)

    def take(self, rows: NDArray[Any]) -> Self:
        columns = [column[rows] for column in self.columns]
        return dataclasses.replace(self, columns=columns, lines=self.lines[rows])

    def labelled(self, name: str, value: str) -> Self:
        """With one more label, ahead of those that it has."""
        while name in self.labels:
            name += "_"
        return dataclasses.replace(self, labels={name: value, **self.labels})

    def fault(self, row: int, column: int, text: str) -> InputError:
        name = f" ({self.names[column]!r})" if any(self.names[column : column + 1]) else ""
        place = f"{self.unit} {self.lines[row]}, column {column + 1}{name}"
        return InputError(f"{self.source}, {place}: {text}")


def _as_cells(values: Any) -> Cells:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        return values
    if {*map(type, values)} <= {int, float} and (numbers := np.array(values)).dtype != object:
        return numbers
    return np.array([*map(written.as_cell, values)], dtype=object)


def numbered(keys: Iterable[Cells], rows: int) -> Indices:
    """Number the rows' combinations of these numbers, in the order in which they first occur."""
    codes = np.zeros(rows, np.intp)
    for key in (key for key in keys if (key != key[0]).any()):
        pairs = codes * rows + np.unique(key, return_inverse=True)[1]
        _, first, codes = np.unique(pairs, return_index=True, return_inverse=True)
        codes = first.argsort().argsort()[codes]
    return codes


@dataclass(eq=False)
class Column:
    """One of a table's columns, or the values at one `place` in its vectors."""

    name: str
    number: int
    cells: Cells
    mark: str = "."
    mark_is_given: bool = False
    place: int | None = None

    @property
    def title(self) -> str:
        return self.name or f"column {self.number + 1}"

    @cached_property
    def filled(self) -> list[str]:
        """Those of its first cells that are not empty."""
        return [text for cell in self.cells[:SAMPLE_ROWS].tolist() if (text := str(cell).strip())]

    @property
    def has_gaps(self) -> bool:
        return len(self.filled) < len(self.cells[:SAMPLE_ROWS])

    @property
    def is_whole(self) -> bool:
        """Whether such numbers as it has are whole."""
        return all(written.is_whole(cell) for cell in {*self.filled} if written.is_number(cell))

    @property
    def is_boolean(self) -> bool:
        return {cell.lower() for cell in self.filled} <= {"true", "false", "yes", "no"}

    @cached_property
    def lists(self) -> list[str]:
        """Its first cells, if most are lists. `tensor(3.5)` is none, nor a ledger's `(3.5)`."""
        cells = self.filled if self.cells.dtype == object else []
        found = [c for c in cells if is_bracketed(c) and not written.resembles_scalar(c)]
        return (
            found
            if found and 2 * len(found) > sum(not written.is_missing(c) for c in cells)
            else []
        )

    @cached_property
    def length(self) -> int:
        """That of the vectors in it, or 0."""
        lengths = Counter(len(points[0]) for points in map(points_in, self.lists) if points)
        return lengths.most_common(1)[0][0] if 2 * lengths.total() > len(self.lists) else 0

    @cached_property
    def key(self) -> Cells:
        """Numbers that are equal where the cells are the same label."""
        if self.cells.dtype != object:
            return self.cells
        texts: dict[str, int] = {}
        codes = {c: texts.setdefault(written.label_text(c), len(texts)) for c in {*self.cells}}
        return np.fromiter(map(codes.get, self.cells), np.int32, len(self.cells))

    @property
    def varies(self) -> bool:
        return bool((self.key != self.key[0]).any())

    def label(self, row: int) -> str:
        return written.label_text(str(self.cells[row]))

    @cached_property
    def values(self) -> Floats:
        """With NaN for each cell that is no number."""
        if self.cells.dtype != object:
            return self.cells.astype(float, copy=False)
        values = dict.fromkeys(self.cells, np.nan)
        for cell in values:
            with contextlib.suppress(InputError):
                values[cell] = written.number(cell, self.mark, self.mark_is_given)
        return np.fromiter(map(values.get, self.cells), float, len(self.cells))

    @cached_property
    def parts(self) -> list["Column"]:
        """A column for each place in its vectors; or itself, if it has none."""
        vectors = np.full((self.length, len(self.cells)), np.nan)
        for row, points in enumerate(map(points_in, self.cells) if self.length else ()):
            if len(points) == 1 and len(points[0]) == self.length:
                vectors[:, row] = points[0]
        return [
            Column(self.name and f"{self.name}_{place}", self.number, values, place=place)
            for place, values in enumerate(vectors)
        ] or [self]
