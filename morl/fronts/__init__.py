"""Reading sets of value vectors from files as people have them. See `docs/scoring.md`."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Literal

from morl.core.files import PathLike
from morl.errors import InputError, unknown_name
from morl.fronts.cells import label_text
from morl.fronts.collection import Fronts, collect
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
    """Read sets of points from text, JSON, `.npy`, `.npz`, `.mat`, Parquet and `.xlsx` files.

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
        A column of vectors gives an objective for each of their values.
    where : mapping
        Keep only the rows with these values in these columns, before anything else is parsed.
        The keys `"file"`, `"sheet"`, `"array"` and `"key"` take a name or a pattern.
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
        `.directions`, `.groups`, `.labels` and `.summary()`.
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
    conditions = {str(name): label_text(str(value)) for name, value in (where or {}).items()}
    options = Options(objectives, labels, header, delimiter, decimal, blank_lines, conditions)
    files = read_paths(given, options)
    names = short_names(list(files))
    sets = [
        (name, part) for name, parts in zip(names, files.values(), strict=True) for part in parts
    ]
    if not sets:
        raise InputError(_nothing_selected(options))
    check_size("the input", 0, 0, len(sets))

    places: dict[str, list[str]] = {}
    for place, doubt in dict.fromkeys(options.notes):
        places.setdefault(doubt, []).append(place)
    notes = [
        f"{first}{f' and {len(others):,} more' * bool(others)}: {doubt}"
        for doubt, (first, *others) in places.items()
    ]
    fronts = collect(sets, minimise, options.left_out, notes)
    fronts._paths.update(zip(names, files, strict=True))
    if minimise is None and "minimise" not in fronts.directions:
        usual = [p for p in files if files[p] and re.search(r"^FUN(?![a-z])|\.pf$", p.name)]
        notes += [
            f"{path} is named like a file of jMetal or MOEAFramework, which minimise, but is taken "
            f"to maximise; choose with {option('minimise', 'all')} or {option('minimise', 'none')}"
            for path in usual[:1]
        ]
    for note in dict.fromkeys(notes):
        warnings.warn(note, FrontFileWarning, stacklevel=2)
    return fronts


def _nothing_selected(options: Options) -> str:
    for name in options.where:
        if name not in options.offered:
            return unknown_name("column or label", name, {"file", *options.offered})
    for name, value in options.where.items():
        if options.offered[name] and value not in options.offered[name]:
            return unknown_name(name, value, options.offered[name])
    return f"no point meets all the conditions {dict(options.where)}"
