"""Writes a results folder's page, figures and tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from morl.core.files import PathLike, write_atomically
from morl.experiments.store import ResultStore
from morl.reports import sections, summaries
from morl.reports.groups import benchmark_groups
from morl.reports.page import Picture, pictures_in, render_page
from morl.reports.studies import study_sections
from morl.reports.tables import Table, to_csv, to_latex
from morl.reports.text import escape_latex, one_font_warning
from morl.scoring.runs import Scored

_FIGURE_LIST = ".written"


@dataclass(frozen=True)
class Report:
    """The page that was written, with its headline tables by title and its warnings."""

    page: Path
    tables: list[tuple[str, Table]]
    warnings: list[str]


def write_report(scored: Scored, folder: PathLike) -> Report:
    """Write `report.html`, `results.csv`, `table.tex` and `figures/`."""
    try:
        with one_font_warning():
            return _write(scored, Path(folder))
    except OSError as error:
        raise OSError(
            error.errno,
            f"cannot write the report to {folder}: {error.strerror or error}. "
            "The runs are kept, and `morl report` makes it from them",
        ) from error


def _write(scored: Scored, out: Path) -> Report:
    groups = benchmark_groups(scored)
    write_atomically(out / "results.csv", _csv(scored.rows))
    study = study_sections(scored)
    tables = [(each.title, t) for each in study for t in each.blocks if isinstance(t, Table)]
    benchmark_tables = [(group.label, summaries.main_table(group)) for group in groups]
    latex = [f"% {escape_latex(title)}\n{to_latex(t)}" for title, t in benchmark_tables + tables]
    write_atomically(out / "table.tex", "\n".join(latex))
    parts = [
        *sections.warning_section(scored),
        *study,
        *sections.report_sections(scored, groups, ResultStore(out)),
    ]
    page = out / "report.html"
    write_atomically(page, render_page(scored.results.name, sections.lead(scored), parts))
    write_figures([picture for part in parts for picture in pictures_in(part.blocks)], out)
    return Report(page, tables or benchmark_tables, sections.warnings(scored))


def write_figures(pictures: Sequence[Picture], out: Path) -> None:
    """Write PDFs, and remove those of an earlier report, which would show old numbers."""
    folder, names = out / "figures", list[str]()
    for picture in pictures:
        stem = re.sub(r"[^a-z0-9]+", "-", picture.name.lower().replace("ε", "epsilon"))
        stem = stem.strip("-")[-120:] or "figure"
        name, copies = f"{stem}.pdf", 1
        while name in names:
            copies += 1
            name = f"{stem}-{copies}.pdf"
        write_atomically(folder / name, picture.saved("pdf"))
        names.append(name)
    listing = folder / _FIGURE_LIST
    earlier = listing.read_text().split() if listing.exists() else []
    for path in folder.glob("*.pdf"):
        if path.name in earlier and path.name not in names:
            path.unlink(missing_ok=True)
    write_atomically(listing, "\n".join(names))


def _csv(rows: pd.DataFrame) -> str:
    return to_csv(list(rows.columns), rows.itertuples(index=False, name=None))
