"""What you need to write a domain, a solver or a policy of your own; see `docs/extending.md`."""

from morl.core import random
from morl.core.agent import Agent, Spaces
from morl.core.compile.kernel import kernel, rules_kernel, rules_parameters
from morl.core.controller import Controller
from morl.core.family import Family
from morl.core.finite_policies import Plan, TablePolicy
from morl.core.instance import Instance, ScalarInstance
from morl.core.policy import Policy, batched, register_policy
from morl.core.simulator import Simulator
from morl.core.solutions import Evaluation, SolutionSet
from morl.core.solver import Progress, Solver, Task
from morl.core.world import (
    RUNNING,
    TERMINATED,
    TRUNCATED,
    World,
    act,
    begin,
    counting,
    has_steps,
    legal_actions,
    restore,
    running,
    step_number,
)
from morl.errors import ContractError, RunsFailedError
from morl.evaluation.stochastic_table import StochasticTable

__all__ = [
    "RUNNING",
    "TERMINATED",
    "TRUNCATED",
    "Agent",
    "ContractError",
    "Controller",
    "Evaluation",
    "Family",
    "Instance",
    "Plan",
    "Policy",
    "Progress",
    "RunsFailedError",
    "ScalarInstance",
    "Simulator",
    "SolutionSet",
    "Solver",
    "Spaces",
    "StochasticTable",
    "TablePolicy",
    "Task",
    "World",
    "act",
    "batched",
    "begin",
    "counting",
    "has_steps",
    "kernel",
    "legal_actions",
    "random",
    "register_policy",
    "restore",
    "rules_kernel",
    "rules_parameters",
    "running",
    "step_number",
]
