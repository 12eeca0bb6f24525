"""The one model of a table, and its printing as text, LaTeX and CSV. `page` prints it as HTML.

Each printer sees a cell only through `entry_of`. Text stays text in every form.
"""

import csv
import functools
import io
import itertools
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TypeAlias

import numpy as np
import rich.box
import rich.console
import rich.table

from morl.reports.text import escape_latex, escape_rich, escape_spreadsheet
from morl.scoring.statistics import Estimate

_PAGE_WIDTH, _PAGE_ROWS = 102, 36  # what fits on a letter page in \small type
_COLUMN_GAP, _NARROWEST_NOTE = 2.6, 50


@dataclass(frozen=True, slots=True)
class Entry:
    """A cell as it is printed; by default a dash.

    `marks` are the letters of its footnotes, and `count` says "6 of 10" if it lacks some runs.
    """

    text: str = "–"
    spread: str = ""
    bold: bool = False
    marks: str = ""
    count: str = ""


Cell: TypeAlias = str | int | float | Estimate | Entry | None


@dataclass(frozen=True)
class Table:
    """Rows of cells. None or NaN is an empty cell, and an `Estimate` shows its interval.

    `notes` are short lines without which the numbers mislead, so they are part of every form.
    The last `totals` rows sum up the others. A report writes a table that has a `name` to
    `tables/`, with its `data`: CSV texts that hold every digit, by the ending of their names.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    notes: Sequence[str] = ()
    totals: int = 0
    title: str = ""
    name: str = ""
    data: Mapping[str, str] = field(default_factory=dict)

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


def entry_of(cell: Cell, digits: int = 4) -> Entry:
    if isinstance(cell, Entry):
        return cell
    if cell is None or isinstance(cell, str):
        return Entry() if cell is None else Entry(cell)
    if not isinstance(cell, Estimate):
        return Entry(format_number(cell, digits))
    value, low, high = (format_number(number, digits) for number in cell)
    return Entry(value, "" if math.isnan(cell.low) else f"[{low}, {high}]")


def print_table(table: Table, digits: int = 4) -> None:
    """Print to standard output. No number is ever cut short to fit the terminal."""
    screen = rich.console.Console(emoji=False, highlight=False)
    unbounded = rich.console.Console(emoji=False, highlight=False, width=10_000)
    shown = _rich_table(table, " ", digits)
    if screen.is_terminal and unbounded.measure(shown).maximum > screen.width:
        shown = _rich_table(table, "\n", digits)
    unbounded.print(shown)
    notes = [" ".join(table.notes)] if len(table.notes) > 4 else table.notes
    for text in filter(None, [*notes, table.caption]):
        screen.print(escape_rich(text))


def _rich_table(table: Table, space: str, digits: int) -> rich.table.Table:
    """`space` parts the words of headings and the ends of intervals."""
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column, numeric in zip(table.columns, table.numeric, strict=True):
        heading = escape_rich(column).replace(" ", space)
        shown.add_column(heading, justify="right" if numeric else "left", no_wrap=True)
    for row in table.rows:
        shown.add_row(*(_rich_cell(cell, space, digits) for cell in row))
    return shown


def _rich_cell(cell: Cell, space: str, digits: int) -> str:
    entry = entry_of(cell, digits)
    value = escape_rich(entry.text)
    if entry.bold:  # redirected output has no bold type
        value = f"[bold]*{value}*[/]"
    spread = entry.spread and f"[dim]{escape_rich(entry.spread).replace(', ', ',' + space)}[/]"
    lines = value + f" {entry.marks}".rstrip(), spread, entry.count
    return "\n".join(filter(None, lines))


def to_latex(table: Table) -> str:
    """A `tabular` for the booktabs package, with the caption as a comment.

    A table too wide or too long for a page is cut into several, and the last has the notes.
    """
    caption = [f"% {escape_latex(table.caption)}\n"] if table.caption else []
    return "".join(caption) + "\n\\medskip\n".join(map(_tabular, _panels(table)))


def _widths(table: Table) -> list[float]:
    """Each column's width in digits, roughly."""

    def width(cell: Cell) -> float:
        entry = entry_of(cell)
        small = entry.spread + entry.marks + (entry.count and f" ({entry.count})")
        return len(entry.text) + 0.75 * len(small)

    headings = [max(map(len, _heading_lines(each)), default=0) for each in table.columns]
    return [
        _COLUMN_GAP + max([heading, *(width(row[column]) for row in table.rows)])
        for column, heading in enumerate(headings)
    ]


def _heading_lines(heading: str) -> list[str]:
    tied = re.sub(r" (?=[↑↓ε])", "\0", heading.replace("\0", " "))  # no symbol stands alone
    lines = textwrap.wrap(tied, 15, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _panels(table: Table) -> Iterator[Table]:
    """The text columns at the left are repeated in each."""
    widths = _widths(table)
    first = next((column for column, numeric in enumerate(table.numeric) if numeric), len(widths))
    room, others = _PAGE_WIDTH - sum(widths[:first]), np.arange(first, len(widths))
    for count in range(1, len(others) + 2):
        parts = np.array_split(others, count)
        if all(len(part) < 2 or sum(widths[column] for column in part) <= room for part in parts):
            break
    pages = np.array_split(np.arange(len(table.rows)), -(-len(table.rows) // _PAGE_ROWS) or 1)
    continued = ["Continued below, where the notes are."] if table.notes else []
    for part, page in itertools.product(parts, pages):
        kept = [*range(first), *part]
        yield replace(
            table,
            columns=[table.columns[column] for column in kept],
            rows=[[table.rows[row][column] for column in kept] for row in page],
            notes=table.notes if part is parts[-1] and page is pages[-1] else continued,
            totals=table.totals if page is pages[-1] else 0,
        )


def _tabular(table: Table) -> str:
    rows, numeric = list(map(_latex_row, table.rows)), table.numeric
    if table.totals:
        rows.insert(-table.totals, r"\midrule")
    # A tabular has no width of its own for a paragraph to fill.
    width = max(_NARROWEST_NOTE, int(sum(_widths(table))))
    notes = textwrap.wrap(" ".join(filter(None, table.notes)), width, break_on_hyphens=False)
    whole_row = rf"\multicolumn{{{len(table.columns)}}}{{l}}"
    lines = [
        rf"\begin{{tabular}}{{{''.join('r' if each else 'l' for each in numeric)}}}",
        r"\toprule",
        " & ".join(map(_latex_heading, table.columns, numeric)) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        *(rf"{whole_row}{{\footnotesize {escape_latex(note)}}} \\" for note in notes),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _latex_heading(heading: str, numeric: bool) -> str:
    lines = list(map(escape_latex, _heading_lines(heading)))
    stacked = r"\\".join(lines)
    return rf"\shortstack[{'r' if numeric else 'l'}]{{{stacked}}}" if lines[1:] else stacked


def _latex_row(row: Sequence[Cell]) -> str:
    return " & ".join(map(_latex_cell, row)) + r" \\"


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape_latex(cell)
    entry = entry_of(cell)
    value, spread = _latex_math(entry.text), _latex_math(entry.spread)
    if value[0].isalpha():
        value = rf"\{'textbf' if entry.bold else 'textrm'}{{{value}}}"
    elif entry.bold:
        value = rf"\mathbf{{{value}}}"
    value += rf"^{{\mathrm{{{entry.marks}}}}}" if entry.marks else ""
    small = " ".join(filter(None, [spread and f"${spread}$", entry.count and f"({entry.count})"]))
    return ("--" if entry.text == "–" else f"${value}$") + (small and rf" {{\scriptsize {small}}}")


def _latex_math(text: str) -> str:
    text = text.replace("∞", r"\infty").replace("± ", r"\pm")
    return text.replace(",", "{,}").replace("{,} ", ", ")


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers at full precision, with None and NaN as empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(escape_spreadsheet, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


_csv_text = functools.lru_cache(maxsize=4096)(escape_spreadsheet)


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return _csv_text(cell)
    return "" if isinstance(cell, float) and math.isnan(cell) else cell
