import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import morl
from morl.scoring.columns import COLUMNS, Column
from morl.scoring.scores import Scores


@pytest.fixture
def fairest():
    def compute(scores):
        chosen = scores.front.selection.min(axis=1).argmax()
        return float(scores.front.values[chosen].min())

    COLUMNS.append(Column("fairest", Scores, compute, "The best worst objective", title="Fairest"))
    yield
    COLUMNS.pop()


def test_a_new_metric_is_one_entry(fairest, tmp_path, cli):
    values = np.array([[-9.0, 1, 0], [-7, 0, 1]])
    instance = morl.instance_from_dict({"domain": "traveller"})
    with morl.Recorder(out := tmp_path / "out", instance, solver="mine", seed=0) as record:
        assert record(10, values)["fairest"] == -7

    morl.report(out, metrics=["fairest"])
    assert pd.read_csv(out / "results.csv")["fairest"].tolist() == [-7]
    assert "Fairest" in (out / "report.html").read_text("utf-8")

    np.save(file := tmp_path / "set.npy", values)
    assert json.loads(cli("score", file, "--json").out)[0]["fairest"] == -7
    assert "Fairest" in cli("score", file).out

    pages = runpy.run_path(Path(__file__).parents[2] / "docs" / "listings.py")["texts"]()
    assert "| `fairest` | CSV, Recorder, score | The best worst objective |" in pages["columns.md"]


def test_columns_name_only_columns():
    names = [each.name for each in COLUMNS]
    assert len(set(names)) == len(names)
    assert {name for each in COLUMNS for name in (each.normalised, each.error)} <= {*names, None}
