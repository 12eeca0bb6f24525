"""The table in a text or a sheet: its rows, without comments, gaps, repeated headers and totals."""

import bisect
import contextlib
import itertools
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from morl.fronts.cells import as_names, decimal_mark, is_number, is_value, label_text, split
from morl.fronts.formats.headers import find_header
from morl.fronts.names import kind_of
from morl.fronts.options import NoFrontError, Options, check_size
from morl.fronts.table import SAMPLE_ROWS, Table

# A line's number with its cells, or with its text if it is a comment or blank.
Row: TypeAlias = tuple[int, list[str] | str]

_ROWS_AT_ONCE = 128  # so few that they never wake the garbage collector
_DISCOUNT = re.compile(
    r"(?i)\b(?:gamma|γ|discount)\s*[=:]\s*((?:0,\d+|\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
)
_STATISTICS = "total,totals,grand total,mean,average,avg,median,std,stdev,sd,min,max,sum"
_SUMMARIES = {
    spell(word) + end
    for word in _STATISTICS.split(",")
    for spell in (str.lower, str.capitalize, str.title, str.upper)
    for end in ("", ":")
}


def fill(table: Table, rows: Iterator[Row], options: Options, delimiter: str = "") -> Table:
    """Give the table its names and cells. A sheet has no `delimiter`."""
    head, filled, start = {}, dict[int, list[str]](), 0
    while len(filled) < SAMPLE_ROWS and (row := next(rows, None)):
        head[row[0]] = row[1]
        if isinstance(row[1], list) and any(row[1]):
            filled[row[0]] = row[1]
    if not table.names:
        table.names, start = find_header(head, table.source, options, delimiter)
    sample, width = [cells for line, cells in filled.items() if line >= start], len(table.names)
    table.decimal = mark = options.decimal or decimal_mark(itertools.chain(*sample), delimiter)
    # Labels keep their spelling. Only columns of many different numbers are parsed at once.
    columns: list[Any] = [[] for _ in range(width + 1)]  # the last is for rows that are too long
    for j, cells in enumerate(itertools.islice(itertools.zip_longest(*sample), width)):
        columns[j] = array("d") if len({*cells}) > 100 else []

    body = [(line, row) for line, row in head.items() if line >= start or isinstance(row, str)]
    data = _data_rows(table, itertools.chain(body, rows), sample, options, delimiter)
    lines = array("i")
    while sample and (chunk := list(itertools.islice(data, _ROWS_AT_ONCE))):
        numbers, whole = zip(*chunk, strict=True)
        for j, cells in enumerate(itertools.zip_longest(*whole, fillvalue="")):
            if j == width:
                columns[j] += [""] * (len(lines) - len(columns[j]))
            columns[j] = _extended(columns[j], cells, mark)
        lines.extend(numbers)
        check_size(table.source, len(lines) * sum(type(each) is array for each in columns), 1)
    if not lines:
        raise NoFrontError(f"{table.source} has a header but no rows")
    columns[-1] += [""] * (len(lines) - len(columns[-1])) if columns[-1] else []
    table.lines = np.asarray(lines)
    table.columns = [np.asarray(c, object if type(c) is list else float) for c in columns if c]
    return table


def _extended(column: Any, cells: Sequence[str], mark: str) -> Any:
    """A column of numbers turns to text at the first cell that is not plainly one."""
    if type(column) is array:
        joined = "".join(cells)
        with contextlib.suppress(ValueError):
            if "_" not in joined and ",."[mark == ","] not in joined:
                texts = cells if mark == "." else (cell.replace(",", ".") for cell in cells)
                column.fromlist([*map(float, texts)])
                return column
        column = [str(number).replace(".", mark) for number in column]
    column += map(sys.intern, cells)
    return column


def _data_rows(
    table: Table, rows: Iterable[Row], sample: list[list[str]], options: Options, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """The rows that may hold a point. What stands between them is noted in the table."""
    names, width, first, order, latest = table.names, len(table.names), sample[0], None, 0
    probe = max((j for j, cell in enumerate(first[:width]) if is_value(cell)), default=0)
    # Under pandas' header 0, 1, a point of whole numbers would look the same.
    repeats = any(names) and not all(map(str.isdecimal, [*names, *filter(is_number, first)]))
    bare, spaced = not any(names), delimiter == " "
    comments, used, between = dict[int, list[str]](), set(), [""]
    known, second = {*names}, min(1, width - 1)
    amid = set[str]()  # the gaps between two rows
    for line, text in rows:
        if isinstance(text, list):
            cells = text
        else:
            cells = split(text.strip("#% \t"), delimiter or " ")
            if not (repeats and sorted(as_names(cells)) == sorted(names)):
                cells = split(text, delimiter or " ")  # a label may begin with "#"
                if (
                    spaced
                    or is_value(first[0])
                    or len(as_names(cells)) != width
                    or not is_value(cells[probe])
                ):
                    # A line such as "steps: 7" may end a set, or stand amid one.
                    unsure = not text or re.match(r"\w[\w ]*[:=].", text)
                    (table.gaps if unsure else table.marks).append(line)
                    between.append(text if unsure else "#" + text)
                    continue
        # Most rows plainly hold a value where the first does, and need no closer look.
        if (
            len(cells) != width
            or not (cell := cells[probe])[-1:].isdigit()
            or cell in known
            or cells[0] in _SUMMARIES
            or cells[second] in _SUMMARIES
        ):
            words = as_names(cells)
            words += [""] * (width - len(words))
            if not any(words):
                table.gaps.append(line)
                between.append(",")
                continue
            if repeats and (
                words == names
                or (sorted(words) == sorted({*names}) and not is_number(words[probe]))
            ):
                order = [*map(words.index, names)] if words != names else None
                table.marks.append(line)
                between.append("#")
                continue
            if word := _summary(words, names, first):
                options.note(
                    f"{table.source}, {table.unit} {line}", f"left out the row of the {word}"
                )
                options.leave_out("row", [""])
                continue
            cells = [*cells, *[""] * width][:width] + [*filter(None, words[width:])][:1]
        if between:
            used.add(block := bisect.bisect(table.marks, line))
            comments.setdefault(block, []).extend(t.strip("#%, \t") for t in between)
            if latest and not any(t.startswith("#") for t in between):
                amid.update(between)
            between, latest = [], line
        yield line, [cells[j] for j in order] + cells[width:] if order else cells
    if amid - {"", ","}:
        table.gaps_mean = "unknown"
    elif "," not in amid and (bare or spaced):
        table.gaps_mean = "sets" if bare and spaced else "perhaps sets"
    table.headings = headings([comments.get(i, []) for i in range(len(table.marks) + 1)], used)


def _summary(cells: list[str], names: list[str], first: list[str]) -> str:
    """The statistic of the other rows that a row holds. A method, too, may be called "max"."""
    gap = any(kind_of(name) and not cell for name, cell in zip(names, cells, strict=False))
    for cell, usual in zip(cells[:2], first, strict=False):
        word = cell.lower().rstrip(":")
        if cell in _SUMMARIES and (gap or is_number(usual) or "total" in word):
            return word
    return ""


def headings(comments: list[list[str]], used: Iterable[int]) -> dict[str, list[str]]:
    """The discount and the name that the comments above each block give, if all `used` have one."""
    titles, discounts = [], [""]
    for texts in comments:
        stated = [found[1].replace(",", ".") for found in map(_DISCOUNT.search, texts) if found]
        discounts.append(label_text(str(float(stated[-1]))) if stated else discounts[-1])
        rest = (_DISCOUNT.sub("", text).strip(" ,;.") for text in reversed(texts))
        titles.append(next(filter(None, rest), ""))
    found = {"gamma": discounts[1:]} if all(discounts[i + 1] for i in used) else {}
    # Comments that differ only in numbers, as "run 1" and "run 2" do, mark repetitions.
    stems = {re.sub(r"(?<![a-z])\d[\d.]*", "#", titles[i].lower()) for i in used}
    if len(stems) > 1 and all(stem and "=" not in stem for stem in stems):
        found["name"] = titles
    return found
