"""What you need to write a domain, a solver or a policy of your own; see `docs/extending.md`."""

from morl.core import random
from morl.core.family import Family
from morl.core.instance import Instance, ScalarInstance
from morl.core.kernel import kernel, rules_parameters
from morl.core.policy import Policy
from morl.core.simulator import Simulator

__all__ = [
    "Family",
    "Instance",
    "Policy",
    "ScalarInstance",
    "Simulator",
    "kernel",
    "random",
    "rules_parameters",
]
