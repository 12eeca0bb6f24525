"""One table, written for a terminal, a spreadsheet or LaTeX. Text stays text in each."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypeAlias

import rich.box
import rich.console
import rich.table

from morl.reports.text import escape_latex, escape_rich, escape_spreadsheet
from morl.scoring.statistics import Estimate

Cell: TypeAlias = str | int | float | Estimate | None


@dataclass(frozen=True)
class Table:
    """Rows of cells. None or NaN is an empty cell, and an `Estimate` shows its interval.

    `notes` are short lines without which the numbers mislead, so they are part of every form.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    notes: Sequence[str] = ()

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds a number."""
        return [
            any(not isinstance(row[column], str | None) for row in self.rows)
            for column in range(len(self.columns))
        ]


def format_number(number: float, digits: int = 4) -> str:
    """A number to `digits` significant digits; up to a billion, whole digits are never dropped."""
    if isinstance(number, Integral):
        return f"{number:,}"
    if not math.isfinite(number):
        return "–" if math.isnan(number) else "∞" if number > 0 else "-∞"
    if 10**digits - 0.5 <= abs(number) < 1e9:
        return f"{number:,.0f}"
    return f"{number + 0.0:.{digits}g}"


def cell_text(cell: Cell, digits: int = 4) -> tuple[str, str]:
    """A cell's value and its interval, which may be empty."""
    if cell is None or isinstance(cell, str):
        return "–" if cell is None else cell, ""
    if not isinstance(cell, Estimate):
        return format_number(cell, digits), ""
    value, low, high = (format_number(number, digits) for number in cell)
    return value, "" if math.isnan(cell.low) else f"[{low}, {high}]"


def print_table(table: Table, digits: int = 4) -> None:
    """Print to standard output. No number is ever cut short to fit the terminal."""
    screen = rich.console.Console(emoji=False, highlight=False)
    unbounded = rich.console.Console(emoji=False, highlight=False, width=10_000)
    shown = _rich_table(table, " ", digits)
    if screen.is_terminal and unbounded.measure(shown).maximum > screen.width:
        shown = _rich_table(table, "\n", digits)
    unbounded.print(shown)
    for text in filter(None, [*table.notes, table.caption]):
        screen.print(escape_rich(text))


def _rich_table(table: Table, space: str, digits: int) -> rich.table.Table:
    """`space` parts the words of headings and the ends of intervals."""
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column, numeric in zip(table.columns, table.numeric, strict=True):
        heading = escape_rich(column).replace(" ", space)
        shown.add_column(heading, justify="right" if numeric else "left", no_wrap=True)
    for row in table.rows:
        texts = [map(escape_rich, cell_text(cell, digits)) for cell in row]
        shown.add_row(
            *(
                f"{value}\n[dim]{span.replace(' ', space)}[/]" if span else value
                for value, span in texts
            )
        )
    return shown


def to_latex(table: Table) -> str:
    """A `tabular` for the booktabs package, with the caption as a comment."""
    lines = [f"% {escape_latex(table.caption)}"] if table.caption else []
    whole_row = rf"\multicolumn{{{len(table.columns)}}}{{l}}"
    lines += [
        rf"\begin{{tabular}}{{{''.join('r' if each else 'l' for each in table.numeric)}}}",
        r"\toprule",
        _latex_row(table.columns),
        r"\midrule",
        *map(_latex_row, table.rows),
        r"\bottomrule",
        *(rf"{whole_row}{{\footnotesize {escape_latex(note)}}} \\" for note in table.notes),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(row: Sequence[Cell]) -> str:
    return " & ".join(map(_latex_cell, row)) + r" \\"


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape_latex(cell)
    value, span = (
        text.replace("∞", r"\infty").replace(",", "{,}").replace("{,} ", ", ")
        for text in cell_text(cell)
    )
    if value == "–":
        return "--"
    return f"${value}$" + (rf" {{\scriptsize ${span}$}}" if span else "")


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers at full precision, with None and NaN as empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(escape_spreadsheet, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return escape_spreadsheet(cell)
    return "" if isinstance(cell, float) and math.isnan(cell) else cell
