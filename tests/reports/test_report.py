import re

import pandas as pd
import pytest

import morl

LABEL = r"=<script>&$\frac_"
EXPERIMENT = f"""
seeds = 2
steps = 2000
checkpoints = 3
solvers = ["chvi", {{ name = "random-archive", label = '{LABEL}' }}]

[[benchmarks]]
domain = "traveller"
count = 2
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    (root / "small.toml").write_text(EXPERIMENT)
    morl.run(root / "small.toml", out=root / "out", jobs=1)
    return root / "out"


def test_the_csv_holds_what_load_results_gives(folder):
    written, loaded = pd.read_csv(folder / "results.csv"), morl.load_results(folder)
    assert len(written) == 2 * 2 * 2 * 3
    assert set(written.solver) == {"chvi", f"'{LABEL}"}
    pd.testing.assert_frame_equal(
        written.drop(columns="solver"), loaded.drop(columns="solver"), check_dtype=False
    )


def test_the_page_is_offline_and_keeps_names_as_text(folder):
    page = (folder / "report.html").read_text()
    assert "<script" not in page
    assert "=&lt;script&gt;&amp;" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:", "#sect"}
    assert page.count("<img") == len(list(folder.glob("figures/*.pdf"))) >= 5
    assert r"\&\$\textbackslash{}frac\_" in (folder / "table.tex").read_text()


def test_report_rewrites_the_same_page_and_only_its_own_figures(folder, cli):
    page, figures = (folder / "report.html").read_text(), folder / "figures"
    for name in ("mine.pdf", "stale.pdf"):
        (figures / name).write_text("")
    (figures / ".written").write_text("stale.pdf")
    result = cli("report", folder)
    assert result.status == 0
    assert LABEL in result.out
    assert (folder / "report.html").read_text() == page
    assert not (figures / "stale.pdf").exists()
    (figures / "mine.pdf").unlink()


def test_failed_runs_are_listed_and_the_status_is_not_0(tmp_path, cli, monkeypatch):
    (tmp_path / "broken_solver.py").write_text(
        "def solve(env, steps, seed):\n    raise RuntimeError('no luck')\n    yield\n"
    )
    (tmp_path / "e.toml").write_text(
        'steps = 10\nsolvers = ["broken_solver:solve"]\n[[benchmarks]]\ndomain="traveller"\ncount=1'
    )
    monkeypatch.chdir(tmp_path)
    result = cli("run", "e.toml", "--jobs", 1)
    assert result.status == 1
    assert "no luck" in result.err
    assert "no luck" in (tmp_path / "results" / "e" / "report.html").read_text()


def test_a_folder_without_results_is_refused(tmp_path, cli):
    result = cli("report", tmp_path)
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
