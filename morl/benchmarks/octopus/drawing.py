"""The arm in the water, and its target."""

import cmath

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from morl.benchmarks.octopus import geometry
from morl.benchmarks.octopus.instance import OctopusInstance
from morl.core.arrays import Array

_INK = "#30343b"


def draw_arm(ax: Axes, instance: OctopusInstance, state: Array) -> None:
    pivot, target = instance.simulator.params.pivot, complex(*instance.target)
    reach = 1.05 * max(geometry.reach(instance.points), abs(target - pivot))
    left, right, bottom = pivot.real - reach, pivot.real + reach, pivot.imag - reach
    ax.set(xlim=(left, right), ylim=(bottom, pivot.imag + reach), aspect="equal")
    ax.tick_params(labelsize=8)
    ax.axhspan(min(bottom, instance.surface_level), instance.surface_level, color="#dcedf8", lw=0)
    points = _points(instance, state)
    ax.add_collection(PolyCollection(list(geometry.corners(points)), fc="#e58f8b", ec="#8c3b47"))
    ax.plot(points[0].real, points[0].imag, color=_INK, lw=3, solid_capstyle="round")
    ax.plot(*instance.target, "*", ms=13, mfc="#f2c14e", mec=_INK, mew=0.7, zorder=5)


def draw_sweep(ax: Axes, instance: OctopusInstance, states: Array, color: str) -> None:
    """The path of the tip, and the arm's last shape."""
    shapes = np.array([_points(instance, state) for state in states])
    tip = shapes[:, -1].mean(axis=1)
    ax.plot(tip.real, tip.imag, ":", color=color, lw=1.2)
    ax.add_collection(PolyCollection(list(geometry.corners(shapes[-1])), fc="none", ec=color))


def _points(instance: OctopusInstance, state: Array) -> Array:
    params = instance.simulator.params
    arm = cmath.rect(params.radius, state[0])
    free = geometry.free_points(state[: len(params.start)])
    return np.vstack([[params.pivot + arm, params.pivot - arm], free])
