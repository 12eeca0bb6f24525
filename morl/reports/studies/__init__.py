"""Sections that repeat a paper's own tables and figures.

An experiment with `study = "NAME"` gets the sections of the module NAME at the top of its report.
That module has `sections(scored: Scored) -> list[Section]`. A study's tables are printed in the
terminal too. Runs may be missing, since a report can be made at any time.
"""

import importlib
import pkgutil
from dataclasses import replace

from morl.errors import InputError, unknown_name
from morl.reports.caveats import unequal_runs
from morl.reports.groups import benchmark_groups
from morl.reports.page import Block, Section
from morl.reports.tables import Table
from morl.scoring.runs import Scored


def study_sections(scored: Scored) -> list[Section]:
    name = scored.results.study
    if name is None or scored.rows.empty:
        return []
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in known:
        raise InputError(unknown_name("study", name, known))
    notes = unequal_runs(benchmark_groups(scored))

    def noted(block: Block) -> Block:
        return replace(block, notes=[*block.notes, *notes]) if isinstance(block, Table) else block

    sections = importlib.import_module(f"{__name__}.{name}").sections(scored)
    return [Section(each.title, list(map(noted, each.blocks))) for each in sections]
