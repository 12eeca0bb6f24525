"""No command replaces or deletes a file that it did not write."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from morl.core.outputs import LEDGER, Outputs
from morl.reports.choices import Choices
from morl.reports.report import write_report
from tests.reports.synthetic import scored, seeds

pytestmark = pytest.mark.usefixtures("undrawn")

RELEASED = Path(__file__).parents[1] / "released"
FRONTS = "solver,seed,speed,safety\nours,0,1,4\nours,0,3,2\nours,1,2,2\n"


def report(folder, metric="eum", score=50):
    return write_report(scored(seeds("s", [score, 60])), folder, Choices(metrics=metric))


def test_an_imported_table_outlives_the_report(tmp_path, cli):
    (theirs := tmp_path / "results.csv").write_text(FRONTS)
    assert cli("import", theirs, "--out", tmp_path).status == 0
    for _ in range(2):
        result = cli("report", tmp_path, "--metric", "eum")
        assert (result.status, theirs.read_text()) == (0, FRONTS)
        assert "results-morl.csv" in result.err
    assert sorted(each.name for each in tmp_path.glob("*.csv")) == [
        "results-morl.csv",
        "results.csv",
    ]
    assert "hypervolume" in (tmp_path / "results-morl.csv").read_text()


def test_edited_files_are_neither_replaced_nor_deleted(tmp_path):
    report(tmp_path)
    edited = [tmp_path / name for name in ("table.tex", "report.html", "tables/eum.tex")]
    for path in edited:
        path.write_text("my caption")
    with pytest.warns(UserWarning, match="kept as it is"):
        assert report(tmp_path, "mul").page == tmp_path / "report-morl.html"
    assert {path.read_text() for path in edited} == {"my caption"}
    assert not (tmp_path / "tables" / "eum.csv").exists()
    for path in edited:
        path.unlink()
    assert report(tmp_path, "mul").page == tmp_path / "report.html"
    assert not list(tmp_path.rglob("*-morl.*"))


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_report_of_an_earlier_release_is_made_again_in_place(tmp_path, release):
    shutil.copy(RELEASED / release / "results" / "results.csv", tmp_path)
    (tmp_path / "tables").mkdir()
    (tmp_path / "report.html").write_text("<title>old · morl</title>\n", "utf-8")
    for name in "table.tex", "tables/eum.tex", "tables/mul.tex", "tables/mine.tex", "tables/ed.tex":
        (tmp_path / name).write_text("old")
    (tmp_path / "tables" / ".written").write_text("eum.tex\nmul.tex\ned.tex")
    os.utime(tmp_path / "tables" / "ed.tex", (time.time() + 60,) * 2)
    report(tmp_path)
    assert not list(tmp_path.rglob("*-morl.*")) and not (tmp_path / "tables" / "mul.tex").exists()
    unchanged = {
        path.name for path in tmp_path.glob("tables/*.tex") if path.read_text("utf-8") == "old"
    }
    assert unchanged == {"mine.tex", "ed.tex"}
    assert (tmp_path / ".morl-earlier" / "table.tex").read_text() == "old"


@pytest.mark.filterwarnings("error")
def test_writers_at_once_never_take_each_others_files_for_foreign(tmp_path):
    def write(number):
        outputs = Outputs(tmp_path, "report")
        for name in "abc":
            outputs.write(f"tables/{name}.tex", f"version {number}")
        outputs.remove_stale()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(24)))
    assert sorted(each.name for each in tmp_path.glob("tables/*")) == ["a.tex", "b.tex", "c.tex"]


def test_a_ledger_deletes_nothing_outside_its_folder(tmp_path):
    (outside := tmp_path / "outside.txt").write_text("x")
    Outputs(tmp_path / "in", "report").adopt({"../outside.txt": b"x"})
    Outputs(tmp_path / "in", "report").remove_stale()
    assert outside.exists() and (tmp_path / "in" / LEDGER).exists()


def test_a_named_file_is_replaced_only_by_the_command_that_wrote_it(tmp_path, cli):
    batch = tmp_path / "batch.json"
    for seed in 0, 1:
        assert (
            cli("generate", "traveller", "--count", 1, "--seed", seed, "--out", batch).status == 0
        )
    instances = batch.read_text()
    (tmp_path / LEDGER).unlink()
    assert cli("generate", "traveller", "--count", 1, "--seed", 1, "--out", batch).status == 0
    (fronts := tmp_path / "sets.csv").write_text(FRONTS)
    (picture := tmp_path / "mine.png").write_text("mine")
    for command in (
        ("front", batch, "--out", batch),
        ("front", batch, "--out", fronts),
        ("export", batch, "--out", batch),
        ("show", batch, "--out", picture),
        ("score", fronts, "--plot", picture),
        ("train", "tetris", "--out", batch),
    ):
        result = cli(*command)
        assert (result.status, "choose another name" in result.err) == (2, True), command
    assert cli("score", fronts, "--out", tmp_path).status == 0
    assert (batch.read_text(), fronts.read_text(), picture.read_text()) == (
        instances,
        FRONTS,
        "mine",
    )
    assert "hypervolume" in (tmp_path / "sets-morl.csv").read_text()
