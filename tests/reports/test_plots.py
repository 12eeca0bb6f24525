import numpy as np
import pytest
from matplotlib.figure import Figure

import morl
from morl import metrics, plots
from tests.metrics.oracles import awkward_set


def axes(projection=None):
    return Figure().add_subplot(projection=projection)


def test_points_are_drawn_where_they_lie():
    ax = plots.fronts({"$a": [(1, 2), (3, 0)]}, [(3, 2)], ax=axes(), objectives=["x", "y"])
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[3, 2]], [[1, 2], [3, 0]]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["reference", r"\$a"]
    ax = plots.fronts([(1, 2, 3)], ax=axes("3d"))
    assert np.ravel(ax.lines[0].get_data_3d()).tolist() == [1, 2, 3]


def test_parallel_coordinates_give_each_objective_its_own_range():
    ax = plots.fronts([(0, 10, 5, 1), (4, 0, 5, 2), (1, 5, 5, 3)], ax=axes())
    assert ax.collections[0].get_segments()[2][:, 1].tolist() == [0.25, 0.5, 0.5, 1]


@pytest.mark.parametrize("d", [2, 4])
def test_loss_curves_peak_at_the_exact_loss(d):
    reference = awkward_set("sphere", 12, d, 0)
    ax = plots.utility_loss(reference[:4], reference, ax=axes())
    peaks = [line.get_ydata().max() for line in ax.lines]
    assert peaks == pytest.approx([metrics.max_utility_loss(reference[:4], reference)] * len(peaks))


def test_the_map_names_the_worst_served_user():
    ax = plots.utility_loss(np.eye(3), [*np.eye(3), (0.5, 0.5, 0.5)], ax=axes())
    assert ax.lines[0].get_label() == "largest loss 0.167 at (0.33, 0.33, 0.33)"


def test_axes_of_the_wrong_kind_are_refused():
    with pytest.raises(morl.InputError, match="need 3 objectives"):
        plots.fronts([(1, 2)], ax=axes("3d"))
