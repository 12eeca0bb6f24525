"""NumPy's files and Excel workbooks. Nothing in them is ever unpickled or evaluated."""

import dataclasses
import math
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from morl.errors import InputError, import_extra
from morl.fronts.cells import as_cell
from morl.fronts.names import accompanies_front, kind_of
from morl.fronts.reading import NoFrontError, Options, Part, Row, check_size, pick
from morl.fronts.streams import check_bytes
from morl.fronts.table import read_table


def read_npy(data: IO[bytes], source: str, options: Options) -> list[Part]:
    """Read one array: a set, a stack of sets, or a table with named fields."""
    array = _load(data, source)
    if array.dtype.names and array.ndim == 1:
        rows = numbered_rows(record.tolist() for record in array)
        return read_table(rows, source, options, names=list(array.dtype.names), unit="row")
    return read_array(array, source, options)


def _load(data: IO[bytes], source: str) -> NDArray[Any]:
    formats = np.lib.format
    old = formats.read_magic(data) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        data
    )
    if dtype.hasobject:
        raise InputError(
            f"{source} holds pickled objects, which are never loaded since they can run code: "
            "save sets of unequal size with numpy.savez, one array each"
        )
    check_size(source, math.prod(shape), 1)
    check_bytes(math.prod(shape) * dtype.itemsize, source)
    data.seek(0)
    return formats.read_array(data, allow_pickle=False)


def read_array(array: NDArray[Any], source: str, options: Options) -> list[Part]:
    """Read numbers of the shape (points, objectives) or (sets, points, objectives)."""
    if array.ndim not in (2, 3) or array.dtype.kind not in "iuf" or not array.size:
        raise NoFrontError(
            f"{source} holds {array.dtype} of shape {array.shape}, but must hold numbers of shape "
            "(points, objectives) or (sets, points, objectives): one point has the shape (1, d)"
        )
    if array.ndim == 3:
        check_size(source, 0, 0, len(array))
        return [
            labelled(part, "set", str(number))
            for number, points in enumerate(array, 1)
            for part in read_array(points, f"{source}, set {number}", options)
        ]
    if options.labels:
        rows = numbered_rows(row.tolist() for row in array)
        return read_table(rows, source, options, names=[""] * array.shape[1], unit="row")
    columns = list(range(array.shape[1]))
    if options.objectives is not None:
        columns = pick(options.objectives, [""] * len(columns), "column")
        array = array[:, columns]
    check_size(source, *array.shape)
    for row, j in np.argwhere(~np.isfinite(array))[:1]:
        where = f"{source}, row {row + 1}, column {columns[j] + 1}"
        raise InputError(f"{where}: {array[row, j]} is not a finite number")
    return [Part(array.astype(float, order="C", copy=False), {})]


def read_archive(data: IO[bytes], source: str, options: Options) -> list[Part]:
    """Read a `.npz` or `.xlsx` file, both of which are zip archives."""
    with zipfile.ZipFile(data) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), source)
        members = archive.namelist()
        if "xl/workbook.xml" in members:
            return _read_workbook(data, source, options)
        if not all(name.endswith(".npy") for name in members):
            raise NoFrontError(f"{source} is neither .npz nor .xlsx: unpack it, or save it as CSV")

        def read(name: str, where: str) -> list[Part]:
            with archive.open(name + ".npy") as member:
                return read_npy(member, where, options)

        names = [name.removesuffix(".npy") for name in members]
        discounts = {}
        for name in (name for name in names if kind_of(name) == "discount"):
            with archive.open(name + ".npy") as member:
                if (array := _load(member, f"{source}, array {name!r}")).size == 1:
                    discounts[name] = str(array.flat[0])
        names = [name for name in names if name not in discounts]
        parts = read_members(names, read, "array", source, options)
        for name, value in discounts.items():
            parts = [labelled(part, name, value) for part in parts]
        return parts


def read_members(
    names: list[str],
    read: Callable[[str, str], list[Part]],
    what: str,
    source: str,
    options: Options,
) -> list[Part]:
    """Read those of a file's arrays, sheets or keys that hold sets, and label the sets by them."""
    found, refusals = {}, []
    for name in names:
        where = f"{source}, {what} {name!r}"
        try:
            found[name] = read(name, where)
        except NoFrontError as refusal:
            refusals.append(str(refusal))
    if not found:
        raise NoFrontError(refusals[0] if refusals else f"{source} holds no sets of points")
    kept = [name for name in found if not accompanies_front(name)] or list(found)
    if left := [name for name in names if name not in kept]:
        options.notes.append(f"{source}: found no front in {what} {', '.join(map(repr, left))}")
    if len(kept) == 1 and what == "sheet":
        return found[kept[0]]
    return [labelled(part, what, name) for name in kept for part in found[name]]


def labelled(part: Part, name: str, value: str) -> Part:
    """The set with one more label, ahead of those that it has."""
    while name in part.labels:
        name += "_"
    return dataclasses.replace(part, labels={name: value, **part.labels})


def numbered_rows(rows: Iterable[Iterable[object]]) -> Iterator[Row]:
    return enumerate(([as_cell(value) for value in row] for row in rows), 1)


def _read_workbook(data: IO[bytes], source: str, options: Options) -> list[Part]:
    openpyxl = import_extra("openpyxl", "excel")

    def read(name: str, where: str) -> list[Part]:
        sheet = book[name]
        sheet.reset_dimensions()  # some programs state them wrongly
        # Two more cells tell an empty row from a blank line, which would part sets.
        cells = ((*row, None, None) for row in sheet.iter_rows(values_only=True))
        return read_table(numbered_rows(cells), where, options, unit="row")

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        return read_members([s.title for s in book.worksheets], read, "sheet", source, options)
