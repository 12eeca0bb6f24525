"""NumPy, MATLAB, Parquet and Excel files. Nothing in them is ever unpickled or evaluated."""

import warnings
import zipfile
from typing import IO, Any

import numpy as np

from morl.errors import InputError, import_extra
from morl.fronts.cells import as_cell
from morl.fronts.formats.documents import object_tables, value_tables
from morl.fronts.formats.grids import fill
from morl.fronts.options import NoFrontError, Options, check_bytes, check_size
from morl.fronts.table import Table


def npy_tables(data: IO[bytes], source: str, options: Options) -> list[Table]:
    return value_tables(_load(data, source), source, options)


def _load(data: IO[bytes], source: str) -> Any:
    """An array, the value of one that has only one, or the reason why it is not loaded."""
    try:
        array = np.lib.format.read_array(data, allow_pickle=False)
        check_size(source, array.size, 1)
    except InputError as refusal:
        return refusal
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return InputError(
            f"{source} holds pickled objects, which are never loaded since they can run code: "
            "save sets of unequal size with numpy.savez, one array each"
        )
    return array.flat[0] if array.shape in ((), (1,)) and not array.dtype.names else array


def archive_tables(data: IO[bytes], source: str, options: Options) -> list[Table]:
    """Read a `.npz` or `.xlsx` file, both of which are zip archives."""
    with zipfile.ZipFile(data) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), source)
        if "xl/workbook.xml" in archive.namelist():
            return _sheets(data, source, options)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise NoFrontError(f"{source} is neither .npz nor .xlsx: unpack it, or save it as CSV")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name[:-4]] = _load(member, f"{source}, array {name[:-4]!r}")
    if {"timesteps", "results", "ep_lengths"} <= arrays.keys() and np.ndim(arrays["results"]) > 1:
        # Stable-Baselines3's evaluations have a row of episodes for each count of steps.
        returns = np.concatenate(arrays["results"])
        rows, episodes = np.indices(arrays["results"].shape[:2]).reshape(2, -1)
        columns = np.atleast_1d(arrays["timesteps"])[rows], episodes, returns
        return [Table.of(source, ["timestep", "episode", "return"], columns)]
    return object_tables(arrays, "array", source, options)


def _sheets(data: IO[bytes], source: str, options: Options) -> list[Table]:
    tables = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        book = import_extra("openpyxl", "excel").load_workbook(data, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = ([*map(as_cell, row)] for row in sheet.iter_rows(values_only=True))
            tables.append(Table(f"{source}, sheet {sheet.title!r}", labels={"sheet": sheet.title}))
            try:
                fill(tables[-1], enumerate(rows, 1), options)
            except InputError as refusal:
                tables[-1].refusal = refusal
    return tables


def mat_tables(data: IO[bytes], source: str, options: Options) -> list[Table]:
    from scipy.io import matlab

    def unpacked(value: Any, in_cell: bool = False) -> Any:
        """MATLAB wraps scalars, structs and cells in matrices, and stacks along the last axis."""
        if isinstance(value, matlab.MatlabOpaque):
            advice = "save the objectives as a matrix, such as PlatEMO's Population.objs"
            return NoFrontError(f"{source} holds objects that only MATLAB reads: {advice}")
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufUOV":
            return None
        if value.dtype.names:
            items = [{key: unpacked(item[key]) for key in value.dtype.names} for item in value.flat]
            return items[0] if len(items) == 1 else items
        if value.dtype.hasobject:
            cells = [unpacked(item, in_cell=True) for item in value.flat]
            if value.shape[1:] == (2,) and all(type(n) in (int, float) for n in cells[::2]):
                pairs = zip(cells[::2], cells[1::2], strict=True)  # PlatEMO's `result`
                return [{"evaluations": n, "front": population} for n, population in pairs]
            return cells
        if value.ndim == 3:
            return NoFrontError(f"{source}: save sets in a cell array, not along a third axis")
        if value.size == 1:
            return value.item()
        return value.ravel().tolist() if 1 in value.shape and not in_cell else value

    try:
        variables = matlab.loadmat(data)
    except NotImplementedError:
        raise InputError(f"{source} has MATLAB's format 7.3: save it with -v7") from None
    except (matlab.MatReadError, TypeError, IndexError) as error:
        raise ValueError(error) from error
    arrays = {name: unpacked(value) for name, value in variables.items() if name[:2] != "__"}
    return object_tables(arrays, "array", source, options)


def parquet_tables(data: IO[bytes], source: str, options: Options) -> list[Table]:
    file = import_extra("pyarrow.parquet", "parquet").ParquetFile(data)
    check_size(source, file.metadata.num_rows, 1)
    table = file.read(use_threads=False)
    columns = (each.to_pylist() if each.null_count else each.to_numpy() for each in table.columns)
    return [Table.of(source, table.column_names, columns)]
