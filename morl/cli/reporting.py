"""Writes a results folder's report, and prints its tables."""

import sys
from dataclasses import replace
from pathlib import Path

from morl.experiments.records import Results
from morl.reports.report import write_report
from morl.reports.tables import print_table
from morl.reports.text import printable
from morl.scoring.runs import score_results


def print_report(results: Results, folder: Path) -> None:
    written = write_report(score_results(results), folder)
    last_with = {table.caption: table for _, table in written.tables}
    for title, table in written.tables:
        print(f"\n{printable(title)}")
        print_table(table if last_with[table.caption] is table else replace(table, caption=""))
    for text in written.warnings:
        print(f"morl: warning: {printable(text)}", file=sys.stderr)
    print(f"\nReport: {written.page}")
