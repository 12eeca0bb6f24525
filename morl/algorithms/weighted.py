"""Solvers that maximise one number, on problems that may have several objectives."""

from typing import ClassVar

import numpy as np

from morl.core.arrays import Floats
from morl.core.instance import Gamma, Instance, ScalarInstance
from morl.core.solver import Solver


class WeightedSolver(Solver):
    """A solver for discrete actions.

    Attributes
    ----------
    weights
        Turn a vector reward into one number. The parts of a scalar reward have their own.
    gamma
        A further discount, which multiplies the problem's. Unless it is given, it applies only to
        a problem that does not discount: any other is optimised as stated.
    """

    seeks: ClassVar = "scalar"

    weights: tuple[float, ...] | None = None
    gamma: Gamma = 0.99

    def check(self, instance: Instance) -> None:
        d = instance.n_objectives
        self.require(instance.simulator.discrete_actions, "discrete actions", instance)
        need = f"a weight for each of the {d} objectives, such as weights={[round(1 / d, 2)] * d}"
        self.require(len(self.weights_for(instance)) == d, need, instance)

    def weights_for(self, instance: Instance) -> Floats:
        if self.weights is not None:
            return np.array(self.weights, dtype=float)
        if isinstance(instance, ScalarInstance) and instance.vector_reward:
            return instance.reward_weights
        return np.ones(1)

    def discount_for(self, instance: Instance) -> float:
        as_stated = instance.gamma < 1 and "gamma" not in self.model_fields_set
        return instance.gamma if as_stated else self.gamma * instance.gamma

    def variant_on(self, instance: Instance) -> tuple[str, ...]:
        as_stated = self.discount_for(instance) != self.gamma * instance.gamma
        return ("the problem's discount",) if as_stated else ()
