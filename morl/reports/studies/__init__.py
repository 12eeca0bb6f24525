"""Sections that repeat a paper's own tables and figures.

An experiment with `study = "NAME"` gets the sections of the module NAME at the top of its report.
That module has `sections(scored: Scored) -> list[Section]`. A study's tables are printed in the
terminal too. Runs may be missing, since a report can be made at any time.
"""

import importlib
import pkgutil

from morl.errors import InputError, unknown_name
from morl.reports.page import Section
from morl.scoring.runs import Scored


def study_sections(scored: Scored) -> list[Section]:
    name = scored.results.study
    if name is None or scored.rows.empty:
        return []
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in known:
        raise InputError(unknown_name("study", name, known))
    return list(importlib.import_module(f"{__name__}.{name}").sections(scored))
