"""JSON and JSON Lines: nested lists, named sets, records, and the tables of wandb and pandas."""

import dataclasses
import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from morl.errors import InputError
from morl.fronts.binary_files import labelled, numbered_rows, read_array, read_members
from morl.fronts.cells import as_cell, label_text
from morl.fronts.names import accompanies_front, kind_of
from morl.fronts.reading import NoFrontError, Options, Part
from morl.fronts.streams import check_bytes
from morl.fronts.table import read_table

MAX_JSON_BYTES = 2**28
_SPACE = re.compile(r"\s*")
FRONT_KEYS = ("values", "front", "pareto_front", "points", "returns", "data", "fronts", "F")


class _Record(tuple[Any, ...]):
    """An object of plain values, as its shared keys and then its values: half a dict's memory."""

    __slots__ = ()


def read_json(blocks: Iterable[str], source: str, options: Options) -> list[Part]:
    """Read the sets of a file that holds one JSON value, or one to a line."""
    text = ""
    for block in blocks:
        text += block
        check_bytes(len(text), source, MAX_JSON_BYTES)
    try:
        values = _decode(text, source)
        del text
        alone = len(values) == 1 and not _is_flat(values[0])
        return _read(values[0] if alone else values, source, options)
    except json.JSONDecodeError as error:
        where = f"{source}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{where}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{source}: brackets are nested too deeply for a front") from None


def _decode(text: str, source: str) -> list[Any]:
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}

    def make(pairs: list[tuple[str, Any]]) -> _Record:
        keys = tuple([key for key, _ in pairs])
        if keys not in shared and len(set(keys)) < len(keys):
            twice = next(key for key, after in itertools.pairwise(sorted(keys)) if key == after)
            raise InputError(f"{source}: the key {twice!r} is given twice in one object")
        values = [sys.intern(value) if type(value) is str else value for _, value in pairs]
        return _Record((shared.setdefault(keys, keys), *values))

    decoder, values, end = json.JSONDecoder(object_pairs_hook=make), [], 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        values.append(value)
    return values


def _fields(record: _Record) -> dict[str, Any]:
    return dict(zip(record[0], record[1:], strict=True))


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | _Record)


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_plain, value))


def _is_point(value: Any) -> bool:
    return isinstance(value, list) and all(type(item) in (int, float) for item in value)


def _read(value: Any, source: str, options: Options) -> list[Part]:
    if isinstance(value, _Record):
        return _read_object(_fields(value), source, options)
    if _is_plain(value) or _is_flat(value):
        raise NoFrontError(f"{source} holds no list of points, such as [[1, 2], [2, 1]]")
    first = next((item for item in value if item), value[0])
    if _is_flat(first):
        return _read_rows(value, None, source, options)
    if isinstance(first, _Record) and all(_is_plain(v) or _is_flat(v) for v in first[1:]):
        names = list(dict(_spread(first, source, 1)))
        return _read_rows(_record_rows(value, names, source), names, source, options)
    sets = [_read(item, f"{source}, set {i}", options) for i, item in enumerate(value, 1)]
    labels = [tuple(part.labels.items()) for parts in sets for part in parts]
    if len(set(labels)) == len(labels):
        return [part for parts in sets for part in parts]
    return [labelled(part, "set", str(i)) for i, parts in enumerate(sets, 1) for part in parts]


def _read_rows(rows: Any, names: list[str] | None, source: str, options: Options) -> list[Part]:
    if isinstance(rows, list):
        for number, row in enumerate(rows, 1):
            if not isinstance(row, list):
                raise InputError(f"{source}, row {number}: {row!r:.40} is not a list of values")
        if names is None and set(map(len, rows)) != {0}:
            kinds = set(map(type, itertools.chain.from_iterable(rows)))
            if kinds <= {int, float} and len(set(map(len, rows))) == 1:
                return read_array(np.array(rows, dtype=float), source, options)
            if not all(isinstance(cell, str) for cell in rows[0]):
                names = [""] * len(rows[0])
    if names == []:
        raise NoFrontError(f"{source} has no values in its first row")
    options = dataclasses.replace(options, blank_lines=options.blank_lines or "ignore")
    # A row of nulls is a point whose values are missing, not an empty row.
    cells = (row if any(v is not None for v in row) else ["null"] for row in rows)
    return read_table(numbered_rows(cells), source, options, names=names, unit="row")


def _spread(record: Any, source: str, number: int) -> Iterator[tuple[str, Any]]:
    """A record's fields, with each list spread over numbered columns."""
    if not isinstance(record, _Record):
        raise InputError(f"{source}, row {number}: {record!r:.40} is not an object like the first")
    for key, value in zip(record[0], record[1:], strict=True):
        if not isinstance(value, list):
            yield key, value
        elif not accompanies_front(key):
            yield from ((f"{key}_{j}", item) for j, item in enumerate(value))


def _record_rows(records: list[Any], names: list[str], source: str) -> Iterator[list[Any]]:
    for number, record in enumerate(records, 1):
        fields = dict(_spread(record, source, number))
        row = [fields.pop(name, None) for name in names]
        if fields:
            raise InputError(f"{source}, row {number}: the first row has no {next(iter(fields))!r}")
        yield row


def _read_object(fields: dict[str, Any], source: str, options: Options) -> list[Part]:
    if _is_flat(fields.get("columns")) and isinstance(fields.get("data"), list):
        names = [label_text(as_cell(name)) for name in fields["columns"]]
        return _read_rows(fields["data"], names, source, options)
    # pandas writes a table by columns, each a list or an object keyed by the index.
    columns = [list(v[1:]) if isinstance(v, _Record) else v for v in fields.values()]
    if len(columns) > 1 and all(map(_is_flat, columns)) and len(set(map(len, columns))) == 1:
        options.notes.append(
            f"{source}: each key is taken for a column; to name a set of one point, write [[1, 2]]"
        )
        return _read_rows(zip(*columns, strict=True), list(fields), source, options)

    nested = [key for key, value in fields.items() if not _is_plain(value) and not _is_flat(value)]
    tags = {
        key: label_text(as_cell(value))
        for key, value in fields.items()
        if _is_plain(value) and value is not None and kind_of(key) not in (None, "index")
    }
    if len(main := [key for key in FRONT_KEYS if key in nested]) == 1:
        parts = _read(fields[main[0]], source, options)
        if others := [repr(key) for key in nested if key not in main]:
            options.notes.append(f"{source}: read {main[0]!r} and not {', '.join(others)}")
    else:
        keys = [key for key, value in fields.items() if key in nested or _is_point(value)]
        parts = read_members(
            keys, lambda key, where: _read(fields[key], where, options), "key", source, options
        )
    stated: Any = fields.get("objectives")
    for key, value in reversed(tags.items()):
        parts = [labelled(part, key, value) for part in parts]
    if _is_flat(stated) and all(part.points.shape[1] == len(stated) for part in parts):
        parts = [dataclasses.replace(part, objectives=tuple(map(str, stated))) for part in parts]
    return parts
