import os

import numpy as np
import pytest

import morl
from morl.reference import cache, fronts
from tests.reference.models import slippery_treasure
from tests.reference.oracles import assert_policies_earn, traveller


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MORL_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "LEAST_SECONDS", 0)
    return tmp_path / "references"


@pytest.mark.parametrize(
    ("instance", "kind"),
    [
        (traveller(gamma=0.9), "pareto"),
        (traveller(failure=0.3, horizon=9, observability="partial"), "convex"),
        (slippery_treasure(4).instance, "pareto"),
    ],
)
def test_a_stored_reference_comes_back_whole_without_solving(folder, monkeypatch, instance, kind):
    first = morl.reference_front(instance, kind)
    for method in "deterministic_front", "linear_support", "approximate_front":
        monkeypatch.setattr(fronts, method, None)
    again = morl.reference_front(instance, kind)
    assert (again.kind, again.error, again.method) == (kind, first.error, first.method)
    np.testing.assert_array_equal(again.values, first.values)
    assert_policies_earn(instance, again)


def test_all_that_made_a_reference_is_in_its_key(folder, monkeypatch):
    instance = traveller(gamma=0.9)
    moved = [each.replace(reward=2) for each in instance.resources]
    changes = {}, {"gamma": 0.8}, {"horizon": 5}, {"resources": moved}, {"observability": "partial"}
    for change in changes:
        morl.reference_front(instance.replace(**change))
    morl.reference_front(instance, "convex")
    morl.reference_front(instance, tolerance=0.5)
    monkeypatch.setattr(cache, "source_digest", lambda module: "other code")
    morl.reference_front(instance)
    assert len(list(folder.iterdir())) == 8


def test_a_damaged_file_is_replaced(folder):
    first = morl.reference_front(traveller(gamma=0.9))
    [path] = folder.iterdir()
    size = path.stat().st_size
    for kept in size // 2, 0:
        os.truncate(path, kept)
        np.testing.assert_array_equal(
            morl.reference_front(traveller(gamma=0.9)).values, first.values
        )
        assert path.stat().st_size == size


def test_a_folder_that_cannot_be_made_is_no_obstacle(folder):
    folder.touch()
    assert morl.reference_front(traveller(gamma=0.9)).error == 0


def test_the_oldest_files_make_room(folder, monkeypatch):
    morl.reference_front(traveller(gamma=0.9))
    [oldest] = folder.iterdir()
    os.utime(oldest, (0, 0))
    monkeypatch.setattr(cache, "MAX_BYTES", 1.5 * oldest.stat().st_size)
    morl.reference_front(traveller(gamma=0.8))
    [kept] = folder.iterdir()
    assert kept != oldest
