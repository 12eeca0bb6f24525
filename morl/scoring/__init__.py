"""From values and references to scores, and from scores to statistics."""

import lazy_loader

# For `morl.statistics`.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["statistics"])
