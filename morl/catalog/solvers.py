from morl.core.registry import SOLVERS

SOLVERS.add("chvi", "morl.algorithms.chvi:CHVI")
SOLVERS.add("momcts", "morl.algorithms.momcts:MOMCTS")
SOLVERS.add("chvi-exact", "morl.algorithms.chvi_exact:ExactCHVI")
SOLVERS.add("ols", "morl.algorithms.ols:OLS")
SOLVERS.add("linear-q", "morl.algorithms.linear_q:LinearQ")
SOLVERS.add("pareto-vi", "morl.algorithms.pareto_vi:ParetoVI")
SOLVERS.add("pql", "morl.algorithms.pql:PQL")
SOLVERS.add("chebyshev-q", "morl.algorithms.chebyshev_q:ChebyshevQ")
SOLVERS.add("nsga2", "morl.algorithms.nsga2:NSGA2")
