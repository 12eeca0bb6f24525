from morl.core.registry import SOLVERS

SOLVERS.add("chvi", "morl.algorithms.chvi:CHVI")
SOLVERS.add("momcts", "morl.algorithms.momcts:MOMCTS")
