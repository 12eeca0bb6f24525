"""Writes a results folder's report, and prints its tables."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from morl.api import report_with_progress
from morl.reports.tables import print_table
from morl.reports.text import printable
from morl.results.records import Results


def print_report(
    results: Results | None,
    folder: Path,
    file: Path | None = None,
    choices: Mapping[str, Any] | None = None,
) -> None:
    _, written = report_with_progress(folder, results, file, choices)
    for table in written.tables:
        print(f"\n{printable(table.title)}")
        print_table(table)
    for text in written.warnings:
        print(f"morl: warning: {printable(text)}", file=sys.stderr)
    print(f"\nFor a paper: {folder / 'tables'} and {folder / 'figures'}\nReport: {written.page}")
