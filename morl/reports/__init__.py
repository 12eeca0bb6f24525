"""Tables, figures and pages."""

import lazy_loader

# For `morl.plots`.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["plots"])
