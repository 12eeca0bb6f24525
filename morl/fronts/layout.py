"""Finding a table's header and first row of data among titles and comments."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from morl.fronts.cells import (
    counts_rows,
    is_missing,
    is_number,
    label_text,
    resembles_number,
)
from morl.fronts.names import kind_of
from morl.fronts.reading import NoFrontError, Options, Row, option

_UNIT = re.compile(r"\(.*\)|\[.*\]|")


class Layout(NamedTuple):
    """`names` has one entry per column, all empty if there is no header."""

    names: list[str]
    start: int  # the position, among the rows, at which the data begin


def trimmed(cells: list[str]) -> list[str]:
    """The cells without spaces around them, and without the empty ones at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(
    head: list[Row], source: str, options: Options, split: Callable[[str], list[str]], spaced: bool
) -> Layout:
    """Work out the layout from the first rows.

    `split` cuts a comment into cells. In `spaced` text a title falls into cells too, so that only a
    line of the table's width can be its header.
    """
    rows = {i: trimmed(cells) for i, (_, cells) in enumerate(head) if isinstance(cells, list)}
    rows = {i: cells for i, cells in rows.items() if cells}
    width, numeric = _shape(list(rows.values()), source)

    def values_in(cells: list[str]) -> int:
        return sum(is_number(cells[j]) or is_missing(cells[j]) for j in numeric if j < len(cells))

    full = (i for i, cells in rows.items() if values_in(cells) == len(numeric))
    first = next(full, max(rows))
    above = [i for i in rows if i < first]
    data = [cells for i, cells in rows.items() if i >= first]

    def is_header(cells: list[str]) -> bool:
        fits = width - 1 <= len(cells) <= width if spaced else True
        return fits and sum(map(bool, cells)) >= min(2, len(numeric)) and not values_in(cells)

    if options.header is not False:
        if _numbered_header(data, f"{source}, line {head[first][0]}", options, spaced):
            return Layout([label_text(cell) for cell in data[0]], first + 1)
        if candidates := [i for i in above if is_header(rows[i])]:
            best = max(candidates, key=lambda i: (*_merit(rows[i], width), i))
            names = [label_text(cell) for cell in rows[best]]
            units = best + 1 in above and all(map(_UNIT.fullmatch, rows[best + 1]))
            if len(names) == width - 1 and counts_rows([cells[0] for cells in data]):
                options.notes.append(
                    f"{source}: the header is one name short, so the first column is taken for "
                    f"row numbers; if line {head[best][0]} is a title, "
                    f"use {option('header', False)}"
                )
                return Layout(["", *names], best + 1)
            if len(names) == width or not spaced:
                return Layout(names, best + 1 + units)
        if options.header:
            return Layout([label_text(cell) for cell in data[0]], first + 1)

    # A spoilt first row must be reported, not passed over as a title.
    spoilt = (
        i for i in above if values_in(rows[i]) and (len(rows[i]) == width or is_number(rows[i][0]))
    )
    start = next(spoilt, first)
    comments = [text for _, text in head[:start] if isinstance(text, str) and text.strip("# \n")]
    if comments and options.header is None:
        for text in (comments[-1].lstrip("#% "), comments[-1]):
            names = [label_text(cell) for cell in trimmed(split(text))]
            if _names_columns(names, width, numeric):
                return Layout(names, start)
    if options.header is None and len(rows.get(start - 1, ())) > 1:
        options.notes.append(
            f"{source}, line {head[start - 1][0]} does not fit the {width} columns, so it is taken "
            f"for a title; {option('objectives')} picks columns by number"
        )
    return Layout([""] * max(width, 0 if spaced else len(rows[start])), start)


def _shape(rows: list[list[str]], source: str) -> tuple[int, list[int]]:
    """The usual number of cells in a row of data, and the columns that mostly hold numbers."""
    flags = [[is_number(cell) for cell in cells] for cells in rows]
    votes: Counter[int] = Counter()
    for row in flags:
        votes[len(row)] += sum(row)
    if not votes.total():
        raise NoFrontError(
            f"{source} holds no numbers; if its cells are parted by something other than commas, "
            f"semicolons, tabs, bars or spaces, use {option('delimiter')}"
        )
    width = votes.most_common(1)[0][0]
    usual = [row for row in flags if len(row) == width and any(row)]
    counts = [sum(column) for column in zip(*usual, strict=True)]
    return width, [j for j, count in enumerate(counts) if 2 * count >= max(counts)]


def _merit(cells: list[str], width: int) -> tuple[bool, bool, bool]:
    """How much a row looks like the header, beside a title, group names or units."""
    is_units = all(map(_UNIT.fullmatch, cells))
    return len(cells) >= width, not is_units, any(map(kind_of, cells))


def _numbered_header(data: list[list[str]], where: str, options: Options, spaced: bool) -> bool:
    """Whether the first row holds the names 0, 1, … that pandas gives to columns without any."""
    numbers = [cell for cell in data[0] if is_number(cell)]
    others = [cell for cell in data[0] if not is_number(cell)]
    if len(data) < 2 or len(numbers) < 2 or numbers != [str(j) for j in range(len(numbers))]:
        return False
    if options.header or (others and data[1][0] != data[0][0]):
        return bool(options.header) or all(not cell or kind_of(cell) for cell in others)
    if others or spaced:
        return False
    # pandas writes a float with its decimal point, even a whole one.
    header = not any(cell.lstrip("-").isdecimal() for cells in data[1:] for cell in cells)
    options.notes.append(
        f"{where} may be a point or pandas' numbers for the columns, and is taken for "
        f"{'the numbers' if header else 'a point'}; use {option('header', not header)} if it is not"
    )
    return header


def _names_columns(names: list[str], width: int, numeric: list[int]) -> bool:
    """Whether a comment is a header, as `numpy.savetxt` writes one, rather than a remark."""
    if len(names) != width or any(resembles_number(name) or "=" in name for name in names):
        return False
    objectives = [j for j in numeric if not kind_of(names[j])]
    return len(objectives) >= min(2, len(numeric))
