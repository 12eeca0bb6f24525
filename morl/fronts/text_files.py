"""Delimited and whitespace text, which includes the files of jMetal and MOEAFramework."""

import csv
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator

from morl.errors import InputError
from morl.fronts.cells import is_number
from morl.fronts.reading import Options, Part, Row, option
from morl.fronts.table import SAMPLE_ROWS, read_table

# A spreadsheet's error, such as #N/A or #DIV/0!, is a bad cell and no comment.
_COMMENT = re.compile(r'\s*(?:"?#(?!N/A|[A-Z/0]+[!?])|%\s)')
_SKIPPED = re.compile(r"\s*(?://|```|\x1a|\|?\s*:?-{3,}[-+:|\s]*$)")
_WORD = re.compile(r'"([^"]*)"|([^ \t\f\v]+)')
_PROPERTY = re.compile(r"#\s*([\w.]+)\s*=\s*(.*)")


def read_text(lines: Iterator[str], source: str, options: Options) -> list[Part]:
    """Read the sets of a text file."""
    head = list(itertools.islice(lines, SAMPLE_ROWS))
    delimiter = options.delimiter
    if head and (stated := re.fullmatch(r'"?sep=(.)"?', head[0].strip(" "), re.IGNORECASE)):
        delimiter, head[0] = delimiter or stated[1], ""
    content = [line for line in head if line.strip() and not _is_remark(line)]
    delimiter = delimiter or _find_delimiter(content)

    leading = itertools.takewhile(lambda line: not line.strip() or _is_remark(line), head)
    properties = {found[1]: found[2] for line in leading if (found := _PROPERTY.match(line))}
    minimise = None
    if content and {"NumberOfObjectives", "Objectives"} & properties.keys():
        width = len(_split(content[0].strip(), delimiter))
        options, minimise = _moea_framework(properties, width, source, options)

    rows = _rows(itertools.chain(head, lines), delimiter, source)
    parts = read_table(
        rows, source, options, delimiter=delimiter, split=lambda line: _split(line, delimiter)
    )
    return [dataclasses.replace(part, minimise=minimise) for part in parts] if minimise else parts


def _is_remark(line: str) -> bool:
    return bool(_COMMENT.match(line) or _SKIPPED.match(line))


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter != " ":
        if '"' not in line or len(line) > csv.field_size_limit():
            return line.split(delimiter)
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    if '"' in line:
        return [quoted or word for quoted, word in _WORD.findall(line)]
    line = line.partition(" # ")[0]
    if not line.isascii():  # a no-break space between digits marks thousands
        line = re.sub(r"(?<=\d)[\u00a0\u202f](?=\d{3}\b)", "'", line)
    return line.split()


def _find_delimiter(lines: list[str]) -> str:
    """The first of the usual delimiters that cuts most lines into cells, some of them numbers."""
    lines = [line for line in lines if any(map(str.isdigit, line))][-50:]

    def fits(line: str, delimiter: str) -> bool:
        cells = [cell.strip() for cell in _split(line, delimiter) if cell.strip()]
        if len(cells) < 2 or not any(map(is_number, cells)):
            return False
        # Neither "1,5 2,5" is cut at its commas, nor "1 2<tab>3" or "1,<tab>2" at its tab.
        uncut = (
            cell.endswith(",") or (" " in cell and all(map(is_number, cell.split())))
            for cell in cells
        )
        return delimiter == ";" or not any(uncut)

    counts = {delimiter: sum(fits(line, delimiter) for line in lines) for delimiter in "\t;|, "}
    if most := max(counts.values()):
        return next(delimiter for delimiter, count in counts.items() if 2 * count > most)
    return next((mark for mark in ";," if lines and lines[-1].rstrip().endswith(mark)), " ")


def _rows(lines: Iterable[str], delimiter: str, source: str) -> Iterator[Row]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if not line[:2].lstrip("-")[:1].isdigit():
            if _SKIPPED.match(line):
                continue
            if _COMMENT.match(line):
                yield number, line.strip()
                continue
        if delimiter == " " or not line.count('"') % 2:
            yield number, _split(line, delimiter)
        else:  # a quoted cell may hold line breaks
            more = (text + "\n" for _, text in itertools.chain([(number, line)], numbered))
            try:
                yield number, next(csv.reader(more, delimiter=delimiter, strict=True))
            except csv.Error:
                raise InputError(f"{source}, line {number}: a quote is never closed") from None


def _moea_framework(
    properties: dict[str, str], width: int, source: str, options: Options
) -> tuple[Options, tuple[bool, ...] | None]:
    """Follow a header by which rows hold variables, objectives and constraints, in that order."""
    counts = [
        properties.get(f"NumberOf{what}", properties.get(what, "0")).strip()
        for what in ("Variables", "Objectives", "Constraints")
    ]
    if options.objectives is not None or not all(map(str.isdecimal, counts)):
        return options, None
    variables, d, constraints = map(int, counts)
    starts = {variables + d: variables, d + constraints: 0, d: 0}
    if "Version" not in properties:  # constraints are written from version 5 on
        starts[variables + d] = variables
    starts[variables + d + constraints] = variables
    if width not in starts:
        raise InputError(
            f"{source}: the header states {variables} variables, {d} objectives and {constraints} "
            f"constraints, but a row has {width} cells; use {option('objectives')}"
        )
    if constraints and width > starts[width] + d:
        options.notes.append(f"{source}: constraints are not checked, so every row is scored")
    columns = range(starts[width], starts[width] + d)
    options = dataclasses.replace(options, objectives=columns, labels=(), header=False)
    directions = [properties.get(f"Objective.{j + 1}.Definition", "") for j in range(d)]
    if not all(re.search("Minimize|Maximize", direction) for direction in directions):
        return options, None
    return options, tuple("Minimize" in direction for direction in directions)
