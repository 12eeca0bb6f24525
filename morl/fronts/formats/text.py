"""Delimited and whitespace text, which includes the files of jMetal and MOEAFramework."""

import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import IO

from morl.errors import InputError, TooLargeError
from morl.fronts.cells import is_number, is_value, split
from morl.fronts.formats.grids import Row, fill
from morl.fronts.options import Options, option
from morl.fronts.table import SAMPLE_ROWS, Table

_MAX_LINE = 2**20
# A spreadsheet's error, such as #N/A or #DIV/0!, is a bad cell and no comment. A line such as
# "Run 3" or "hypervolume: 51" is one.
_COMMENT = re.compile(
    r'\s*(?:"?#(?!N/A|[A-Z/0]+[!?])|%\s'
    r"|(?:(?i:run|seed|trial|set|front) #?\d+:?|[^\W\d][\w ]*+[:=] *-?\d[\d.eE+-]*)\s*$)"
)
_REMARK = re.compile(rf"{_COMMENT.pattern}|\s*(?:$|//|```|\x1a|\|?\s*:?-{{3,}}[-+:|\s]*$)")
_PROPERTY = re.compile(r"#\s*([\w.]+)\s*=\s*(.*)")


def text_table(text: IO[str], source: str, options: Options) -> Table:
    lines = iter(functools.partial(text.readline, _MAX_LINE), "")
    head, content = [], list[str]()
    while len(content) < SAMPLE_ROWS and (line := next(lines, None)) is not None:
        head.append(line)
        content += [line] * (not _REMARK.match(line))
    given = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter or "", options.delimiter)
    if head and (stated := re.fullmatch(r'"?sep=(.)"?', head[0].strip(" \r\n"), re.IGNORECASE)):
        given, head[0] = given or stated[1], ""
    table, delimiter = Table(source, unit="line"), given or _find_delimiter(content)
    leading = map(_PROPERTY.match, itertools.takewhile(_REMARK.match, head))
    properties = {found[1]: found[2].strip() for found in leading if found}
    if content and {"NumberOfObjectives", "Objectives"} & properties.keys():
        _follow_moea_header(table, properties, len(split(content[0], delimiter)), options)
    return fill(table, _rows(itertools.chain(head, lines), delimiter, source), options, delimiter)


def _find_delimiter(lines: list[str]) -> str:
    """The first of the usual delimiters that cuts most lines into cells, some of them values."""
    text = re.sub(r'"[^"]*"', lambda cell: cell[0].replace("\n", " "), "".join(lines))
    lines = [line for line in text.splitlines() if any(map(str.isdigit, line))][-50:]

    def fits(line: str, delimiter: str) -> bool:
        cells = [cell.strip() for cell in split(line, delimiter) if cell.strip()]
        # Neither "1,5 2,5" is cut at its commas, nor "1 2<tab>3" or "1,<tab>2" at its tab.
        uncut = (c.endswith(",") or (" " in c and all(map(is_number, c.split()))) for c in cells)
        return len(cells) > 1 and any(map(is_value, cells)) and (delimiter == ";" or not any(uncut))

    counts = {delimiter: sum(fits(line, delimiter) for line in lines) for delimiter in "\t;|, "}
    if most := max(counts.values()):
        return next(delimiter for delimiter, count in counts.items() if 2 * count > most)
    last = lines[-1].rstrip() if lines else ""
    return ";" if last.endswith(";") else "," if last.endswith(",") or '"' in last else " "


def _rows(lines: Iterable[str], delimiter: str, source: str) -> Iterator[Row]:
    numbered, separator = enumerate(lines, 1), delimiter.strip(" ") or None
    for number, whole in numbered:
        if len(whole) == _MAX_LINE:
            raise TooLargeError(f"{source} has a line of {_MAX_LINE:,} characters or more")
        line = whole.rstrip("\r\n")
        first = line.lstrip("-")[:1]
        plain = first.isdigit() or (separator and first.isalpha() and separator in line)
        if not plain and _REMARK.match(line):
            if _COMMENT.match(line) or not line.strip():
                yield number, line.strip()
        elif '"' in line and line.count('"') % 2 and separator:  # a cell may hold line breaks
            more = itertools.chain([whole], (text for _, text in numbered))
            try:
                yield number, next(csv.reader(more, delimiter=delimiter, strict=True))
            except csv.Error:
                raise InputError(f"{source}, line {number}: a quote is never closed") from None
        elif '"' in line or "[" in line or "(" in line or "#" in line or not line.isascii():
            yield number, split(line, delimiter)
        else:
            yield number, line.split(separator)  # as `split` would, but without the call


def _follow_moea_header(table: Table, stated: dict[str, str], width: int, options: Options) -> None:
    """By MOEAFramework's header, rows hold variables, objectives and constraints in that order."""
    parts = "Variables", "Objectives", "Constraints"
    counts = [stated.get(f"NumberOf{what}", stated.get(what, "0")) for what in parts]
    if not all(map(str.isdecimal, counts)):
        return
    variables, d, constraints = map(int, counts)
    starts = {variables + d: variables, d + constraints: 0, d: 0}
    if "Version" not in stated:  # constraints are written from version 5 on
        starts[variables + d] = variables
    starts[variables + d + constraints] = variables
    if width not in starts:
        if options.objectives is not None:
            return
        raise InputError(
            f"{table.source}: the header states {variables} variables, {d} objectives and "
            f"{constraints} constraints, but a row has {width} cells; use {option('objectives')}"
        )
    if constraints and width > starts[width] + d:
        options.note(table.source, "constraints are not checked, so every row is scored")
    # Before version 5, every objective was minimised.
    usual = "Minimize" if {"Problem", "Variables", "Objectives"} <= stated.keys() else ""
    ways = [stated.get(f"Objective.{k + 1}.Definition", usual) for k in range(d)]
    if all("Minimize" in way or "Maximize" in way for way in ways):
        table.minimise = ["Minimize" in way for way in ways]
    table.declared = range(starts[width], starts[width] + d)
    table.names = [] if options.header else [""] * width
