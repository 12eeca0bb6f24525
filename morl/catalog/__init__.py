"""Names the bundled domains, solvers and kinds of policy, without importing any of them."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
