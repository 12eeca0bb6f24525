"""Optima and utilities that release 0.2.0 stored are scored anew.

One action earns (8, 0) or (8, 2) alike, and the other (2, 5).
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import morl


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "0.2.0" / "utilities", tmp_path / "old")


def scores(rows, benchmark, *columns):
    return rows[rows["final"] & (rows["benchmark"] == benchmark)][list(columns)].to_numpy()


def test_they_are_read_without_the_deterministic_optimum_or_the_penalty(folder):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    rows, parts = morl.load_results(folder), ("utility", "violation", "feasible", "utility_regret")
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    for benchmark, columns, expected in (
        ("fair", ("utility", "utility_regret"), [[1, 2.8], [2, 1.8]]),
        ("own", ("utility", "utility_regret"), [[1, np.nan], [2, np.nan]]),  # it is called nash
        ("means", parts, [[8, 2, 0, np.nan], [2, 0, 1, 3]]),
        ("episodes", parts, [[8, 0.5, 0, np.nan], [2, 0, 1, 0]]),
    ):
        np.testing.assert_allclose(scores(rows, benchmark, *columns), expected, atol=1e-9)


@pytest.mark.slow
@pytest.mark.usefixtures("undrawn")
def test_the_report_says_what_is_missing_and_a_new_run_supplies_it(folder):
    morl.report(folder)
    page = (folder / "report.html").read_text()
    assert "the folder does not hold the function" in page and "499,99" not in page
    rows = morl.run(folder / "experiment.toml", out=folder, jobs=1)
    for benchmark in "fair", "own":
        regrets = scores(rows, benchmark, "utility_regret")[:2, 0]
        np.testing.assert_allclose(regrets, [2.8, 1.8], atol=1e-6)
