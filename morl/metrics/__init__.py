"""Metrics on sets of value vectors: `(n, d)` arrays in which every objective is maximised.

Each function takes the scored set first, then the reference, then keyword options. It accepts any
array-like and never changes it. `docs/metrics.md` says which metric answers which question.
"""

from morl.metrics.dominance import lorenz_dominates, stochastically_dominates
from morl.metrics.epsilon import (
    additive_epsilon,
    convexity_gap,
    multiplicative_epsilon,
    utility_loss_bound,
)
from morl.metrics.expectation import UtilitySummary, expected_utility, utility_summary
from morl.metrics.indicators import (
    cardinality,
    igd,
    igd_plus,
    max_spread,
    r2,
    spacing,
    sparsity,
)
from morl.metrics.loss import max_utility_loss
from morl.metrics.priors import Dirichlet, EstimateWarning, NormalisedUniform
from morl.metrics.pruning import (
    convex_coverage_set,
    corner_weights,
    lorenz_set,
    pareto_front,
    union_front,
)
from morl.metrics.regret import preference_regret
from morl.metrics.subsets import Subset, best_subset
from morl.metrics.utilities import Chebyshev, Linear, MinimumPlusLinear
from morl.metrics.volumes import (
    Contributions,
    HypervolumeEstimate,
    approximate_hypervolume,
    hypervolume,
    hypervolume_contributions,
)
from morl.metrics.welfare import (
    Constrained,
    Egalitarian,
    FishwoodMeals,
    GeneralisedGini,
    Nash,
    PMean,
    ThresholdedLexicographic,
)

__all__ = [
    "Chebyshev",
    "Constrained",
    "Contributions",
    "Dirichlet",
    "Egalitarian",
    "EstimateWarning",
    "FishwoodMeals",
    "GeneralisedGini",
    "HypervolumeEstimate",
    "Linear",
    "MinimumPlusLinear",
    "Nash",
    "NormalisedUniform",
    "PMean",
    "Subset",
    "ThresholdedLexicographic",
    "UtilitySummary",
    "additive_epsilon",
    "approximate_hypervolume",
    "best_subset",
    "cardinality",
    "convex_coverage_set",
    "convexity_gap",
    "corner_weights",
    "expected_utility",
    "hypervolume",
    "hypervolume_contributions",
    "igd",
    "igd_plus",
    "lorenz_dominates",
    "lorenz_set",
    "max_spread",
    "max_utility_loss",
    "multiplicative_epsilon",
    "pareto_front",
    "preference_regret",
    "r2",
    "spacing",
    "sparsity",
    "stochastically_dominates",
    "union_front",
    "utility_loss_bound",
    "utility_summary",
]
