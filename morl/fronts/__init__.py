"""Reading sets of value vectors from files as people have them. See `docs/scoring.md`."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Literal

from morl.core.files import PathLike
from morl.errors import InputError
from morl.fronts.collection import Fronts, collect, select
from morl.fronts.reading import Columns, FrontFileWarning, Options, check_size, option
from morl.fronts.sources import read_paths, short_names

__all__ = ["FrontFileWarning", "Fronts", "read_fronts"]


def read_fronts(
    *paths: PathLike | Iterable[PathLike],
    minimise: Columns | None = None,
    objectives: Columns | None = None,
    labels: Columns | None = None,
    where: Mapping[str, object] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    blank_lines: Literal["split", "ignore"] | None = None,
) -> Fronts:
    """Read sets of points from text, JSON, `.npy`, `.npz` and `.xlsx` files.

    Every option is inferred if it is left out. Where a file could be read in two ways, an
    `InputError` or a `FrontFileWarning` names the option that settles it.

    Parameters
    ----------
    *paths
        Files, folders (with their subfolders), patterns such as `"runs/*.csv"`, or lists of these.
    minimise : "all", "none" or list
        The objectives to minimise, by name or counted from 0. By default those that a file says
        are minimised. Values are never negated: `Fronts.maximised()` does that.
    objectives, labels : list
        The columns that hold objectives, and those that name the sets, by name or counted from 0.
    where : mapping
        Keep only the sets whose labels have these values.
    header : bool
        Whether a table has a row of names.
    delimiter : str
        The character between cells, `"tab"` or `"space"`.
    decimal : {".", ","}
        The decimal mark.
    blank_lines : {"split", "ignore"}
        Whether blank lines and empty rows part sets.

    Returns
    -------
    Fronts
        A mapping from each set's name to its `(n, d)` array, which also has `.objectives`,
        `.directions`, `.groups` and `.labels`.
    """
    given = [
        path
        for item in paths
        for path in (
            item
            if isinstance(item, Iterable) and not isinstance(item, str | os.PathLike)
            else [item]
        )
    ]
    if not given:
        raise InputError("there is nothing to read: give one or more files or folders")
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter or "", delimiter)
    options = Options(objectives, labels, header, delimiter, decimal, blank_lines)
    files = read_paths(given, options)
    names = short_names(list(files))
    sets = [
        (name, part) for name, parts in zip(names, files.values(), strict=True) for part in parts
    ]
    check_size("the input", 0, 0, len(sets))
    fronts = collect(select(sets, where or {}), minimise, options.notes)
    if minimise is None and "minimise" not in fronts.directions:
        usual = [path for path in files if re.search(r"^FUN(?![a-z])|\.pf$", path.name)]
        options.notes.extend(
            f"{path} is named like a file of jMetal or MOEAFramework, which minimise, but is taken "
            f"to maximise; choose with {option('minimise', 'all')} or {option('minimise', 'none')}"
            for path in usual[:1]
        )
    for note in dict.fromkeys(options.notes):
        warnings.warn(note, FrontFileWarning, stacklevel=2)
    return fronts
