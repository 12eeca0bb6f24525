"""What you need to write a domain, a solver or a policy of your own; see `docs/extending.md`."""

from morl.core import random
from morl.core.agent import Agent, Spaces
from morl.core.controller import Controller
from morl.core.family import Family
from morl.core.finite_policies import Plan, TablePolicy
from morl.core.instance import Instance, ScalarInstance
from morl.core.kernel import kernel, rules_parameters
from morl.core.policy import Policy
from morl.core.simulator import Simulator
from morl.core.solver import Progress, Solver, Task

__all__ = [
    "Agent",
    "Controller",
    "Family",
    "Instance",
    "Plan",
    "Policy",
    "Progress",
    "ScalarInstance",
    "Simulator",
    "Solver",
    "Spaces",
    "TablePolicy",
    "Task",
    "kernel",
    "random",
    "rules_parameters",
]
