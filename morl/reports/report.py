"""Writes a results folder's page, figures and tables."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from morl.core.files import PathLike
from morl.core.outputs import Outputs
from morl.reports import sections
from morl.reports.choices import Choices, chosen_runs
from morl.reports.contents import Contents
from morl.reports.earlier import adopt_report
from morl.reports.generalisation import generalisation_sections
from morl.reports.page import Picture, Section, pictures_in, render_page
from morl.reports.preferences import preference_sections
from morl.reports.studies import study_sections
from morl.reports.tables import Table, to_csv, to_latex
from morl.reports.text import escape_latex, one_font_warning
from morl.reports.utilities import utility_sections
from morl.results.store import ResultStore
from morl.scoring.progress import Progress, unwatched, watched
from morl.scoring.runs import Scored

_MOST_PRINTED_ROWS = 200


@dataclass(frozen=True)
class Report:
    """The page that was written, with its headline tables by title and its warnings."""

    page: Path
    tables: list[tuple[str, Table]]
    warnings: list[str]


def write_report(
    scored: Scored,
    folder: PathLike,
    choices: Choices | None = None,
    progress: Progress = unwatched,
) -> Report:
    """Write `report.html`, `results.csv`, `table.tex`, `tables/` and `figures/`."""
    try:
        with one_font_warning():
            return _write(scored, Path(folder), choices or Choices(), progress)
    except OSError as error:
        raise OSError(
            error.errno,
            f"cannot write the report to {folder}: {error.strerror or error}. "
            "The runs are kept, and `morl report` makes it from them",
        ) from error


def _write(everything: Scored, out: Path, choices: Choices, progress: Progress) -> Report:
    adopt_report(outputs := Outputs(out, "report"))
    outputs.write("results.csv", _csv(everything.rows))
    # A study repeats a paper's own tables, and knows the solvers by their first names.
    study, scored = study_sections(everything), chosen_runs(everything, choices)
    contents = Contents(scored, choices, ResultStore(out))
    special = [
        *generalisation_sections(scored),
        *utility_sections(scored, contents.store),
        *preference_sections(scored),
    ]
    parts = [
        *sections.warning_section(scored),
        *study,
        *special,
        *contents.sections(progress),
        *sections.closing_sections(scored, contents.groups),
    ]
    headlines = [(group.label, contents.headline(group)) for group in contents.groups]
    latex = [  # A caption is only a comment there, and these say what the numbers are.
        f"% {escape_latex(title)}\n{to_latex(replace(t, caption='', notes=[t.caption, *t.notes]))}"
        for title, t in headlines + _tables_in(study + special)
    ]
    outputs.write("table.tex", "\n".join(latex))
    _write_folder(outputs, "tables", ((each.name, each.files()) for each in contents.paper_tables))
    pictures = [picture for part in parts for picture in pictures_in(part.blocks)]
    _write_figures(pictures, outputs, progress)
    page = outputs.write(
        "report.html", render_page(scored.results.name, sections.lead(scored), parts)
    )
    outputs.remove_stale()
    headlines = [(group.label, contents.headline(group)) for group in contents.ordinary]
    if sum(len(table.rows) for _, table in headlines) > _MOST_PRINTED_ROWS and contents.pooled:
        headlines = [(group.label, contents.headline(group)) for group in contents.pooled]
    printed = _tables_in(study) or headlines + _tables_in(special)
    return Report(page, printed, sections.warnings(scored))


def _tables_in(parts: Sequence[Section]) -> list[tuple[str, Table]]:
    return [(part.title, each) for part in parts for each in part.blocks if isinstance(each, Table)]


def _write_figures(pictures: Sequence[Picture], outputs: Outputs, progress: Progress) -> None:
    def files() -> Iterator[tuple[str, dict[str, bytes]]]:
        for picture in watched(pictures, "Figures", progress):
            yield picture.name, {".pdf": picture.saved("pdf")}
            _ = picture.data_uri  # the page's copy, drawn while progress is shown

    _write_folder(outputs, "figures", files())


def _write_folder(
    outputs: Outputs, folder: str, files: Iterable[tuple[str, Mapping[str, bytes | str]]]
) -> None:
    """Write contents by title and suffix."""
    stems: set[str] = set()
    for title, contents in files:
        stem = re.sub(r"[^a-z0-9]+", "-", title.lower().replace("ε", "epsilon"))
        stem = stem.strip("-")[-120:] or "figure"
        copies = (f"{stem}-{number}" for number in itertools.count(2))
        stems.add(
            stem := next(each for each in itertools.chain([stem], copies) if each not in stems)
        )
        for suffix, content in contents.items():
            outputs.write(f"{folder}/{stem}{suffix}", content)


def _csv(rows: pd.DataFrame) -> str:
    """Most cells repeat another of their column, and are written once."""
    columns = []
    for _, cells in rows.items():
        codes, distinct = pd.factorize(cells)
        texts = to_csv([], zip(distinct.tolist())).split("\n")[1:]  # the last is for empty cells
        columns.append(np.array(texts, dtype=object)[codes].tolist())
    lines = "\n".join([*map(",".join, zip(*columns, strict=True)), ""])
    return to_csv(list(rows.columns), []) + lines
