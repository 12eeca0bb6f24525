"""A job depends on the data that it reads, and not on what it makes."""

import functools
import importlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from morl.solving import inputs
from morl.solving.fingerprints import declare_inputs
from morl.solving.inputs import files_read, unchanged
from morl.solving.user_code import import_named


@pytest.fixture(autouse=True)
def new_worker(workspace, monkeypatch):
    monkeypatch.setattr(inputs, "_earlier", {})


def read_by(job):
    with files_read() as files:
        declare_inputs(job)
        job()
    return json.loads(json.dumps(files))


def settings(text, name="rate.txt"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize(
    "read",
    [
        lambda name: Path(name).read_text(),
        lambda name: Path(name).absolute().open("r+").close(),
        lambda name: np.loadtxt(name),
        lambda name: pd.read_csv(name),
        lambda name: shutil.copy(name, "copy"),
        lambda name: sqlite3.connect(name).close(),
        lambda name: subprocess.run([sys.executable, "-S", name], check=True),
    ],
)
def test_a_file_counts_by_its_content(read):
    settings("1")
    with files_read() as files:
        read("rate.txt")
    found = []
    for text in "1", "2", "1":
        settings(text)
        found.append(unchanged(files))
    assert found == [True, False, True]


@pytest.mark.parametrize("look", [os.path.exists, lambda name: Path(name).is_file()])
def test_a_file_that_was_missed_counts(look):
    missed = read_by(lambda: look("rate"))
    assert unchanged(missed)
    settings("1", "rate")
    inputs._earlier.clear()  # in another worker
    seen = read_by(lambda: look("rate"))
    assert not unchanged(missed) and unchanged(seen)
    Path("rate").unlink()
    assert not unchanged(seen)


def test_an_edit_during_the_job_counts():
    settings("1")
    with files_read() as files:
        Path("rate.txt").read_text()
        subprocess.run([sys.executable, "-Sc", "open('rate.txt','w').write('2')"], check=True)
    assert not unchanged(files)


def test_a_listed_folder_counts_without_the_jobs_own_logs():
    settings("1", "maps/a.map")
    files = read_by(lambda: (list(Path("maps").glob("*.map")), settings("", "maps/first.log")))
    settings("", "maps/second.log")
    assert unchanged(files)
    settings("1", "maps/b.map")
    assert not unchanged(files)


def test_logs_checkpoints_libraries_and_the_system_do_not_count():
    def job():
        if not Path("log.csv").exists():
            settings("time\n", "log.csv")
        with open("log.csv", "a") as log:
            print(time.time_ns(), file=log)
        Path("log.csv").read_text()
        np.save("best.npy", time.time_ns()), np.load("best.npy")
        with tempfile.TemporaryDirectory() as folder:
            settings("1", f"{folder}/part"), Path(folder, "part").read_text(), os.listdir(folder)
        Path(np.__file__).read_text(), Path(json.__file__).read_text(), Path(os.devnull).read_text()

    assert list(map(unchanged, [read_by(job) for _ in range(3)])) == [True] * 3


@pytest.mark.slow
def test_a_network_that_is_loaded_counts_and_one_that_is_saved_does_not(peer):
    torch = peer("torch")

    def job():
        time.sleep(0.02)
        torch.save(torch.load("start.pt") + time.time_ns() % 1000, "last.pt")
        torch.load("last.pt")

    torch.save(torch.ones(2), "start.pt")
    runs = [read_by(job) for _ in range(3)]
    assert all(map(unchanged, runs))
    torch.save(torch.zeros(2), "start.pt")
    assert not any(map(unchanged, runs))


def test_a_file_that_only_c_code_opens_counts_if_the_code_names_it():
    settings("1", "data/table.h5")
    folder = Path("data")
    files = read_by(lambda: folder / "table.h5")
    assert unchanged(files)
    settings("2", "data/table.h5")
    assert not unchanged(files)


def test_a_file_that_is_read_once_counts_for_later_jobs_that_share_the_code():
    @functools.cache
    def rate():
        return Path("rate").read_text()

    def other():
        return 2 * rate()

    def unrelated():
        return 1

    settings("1", "rate")
    runs = [read_by(job) for job in (rate, rate, other, unrelated)]
    settings("2", "rate")
    assert list(map(unchanged, runs)) == [False, False, False, True]


def test_a_job_that_is_given_what_was_read_before_an_edit_is_not_reused():
    read = functools.cache(lambda: Path("rate.txt").read_text())

    def job():
        return Path("rate.txt").exists() and read()

    settings("1")
    read_by(job)
    settings("2")
    assert job() == "1" and not unchanged(read_by(job))


def test_what_a_module_read_at_import_counts_and_so_does_a_module_named_at_run_time(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    settings("1", "rate"), settings("RATE = 1", "late_rates.py")
    settings("import pathlib\nRATE = pathlib.Path('rate').read_text()", "early_rates.py")
    with files_read():
        import_named("early_rates:RATE", Path())
    assert read_by(lambda: importlib.import_module("late_" + "rates")).keys() >= {
        "rate",
        str(Path("late_rates.py").absolute()),
    }


def test_in_a_copy_of_the_project_the_copys_files_count(workspace, monkeypatch):
    source = "import pathlib\ndef job(): pathlib.Path(__file__).with_name('rate').read_text()"
    settings(source, "first/beside.py"), settings("1", "first/rate")
    beside = read_by(import_named("beside:job", Path("first")))
    monkeypatch.chdir("first")
    relative = read_by(lambda: Path("rate").read_text())
    shutil.copytree(".", "../second")
    monkeypatch.chdir("../second")
    assert unchanged(relative) and unchanged(beside)
    settings("2", "rate")
    import_named("beside:job", Path())
    assert not unchanged(relative) and not unchanged(beside)


def test_a_file_is_hashed_once_for_many_runs(monkeypatch):
    settings("1")
    later = time.time() + 10
    monkeypatch.setattr(time, "time", lambda: later)
    before = inputs._digest.cache_info().misses
    assert all(unchanged(read_by(lambda: Path("rate.txt").read_text())) for _ in range(5))
    assert inputs._digest.cache_info().misses == before + 1


def test_a_listed_folder_counts_without_the_jobs_own_subfolders():
    Path("boards").mkdir()
    files = read_by(lambda: (os.listdir("boards"), os.mkdir("boards/lr0.1_seed0")))
    os.mkdir("boards/lr0.1_seed1")
    assert unchanged(files)
