"""Generalised benchmarks, certified fronts and exact utility metrics for multi-objective RL.

Importing the package registers its Gymnasium ids. The names in `__init__.pyi` load on first use,
which keeps Numba, Matplotlib, pandas and pymoo out of programs that do not need them.
"""

import lazy_loader

from morl import catalog as catalog

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
