from morl.core.registry import POLICIES, SOLVERS, add_domain

add_domain("traveller", "morl.benchmarks.traveller.family:CollectingTraveller")

SOLVERS.add("random-archive", "morl.algorithms.random_archive:RandomArchive")

POLICIES.add("plan", "morl.core.finite_policies:Plan")
POLICIES.add("table", "morl.core.finite_policies:TablePolicy")
POLICIES.add("controller", "morl.core.controller:Controller")
POLICIES.add("network", "morl.core.network_policy:NetworkPolicy")
POLICIES.add("waypoints", "morl.benchmarks.traveller.waypoints:Waypoints")
add_domain("tabular", "morl.benchmarks.tabular.instance:TabularProblem")
