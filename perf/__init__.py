"""Speed and memory measurements. Each `bench_*.py` has a `main()` that prints its figures."""

import os

os.environ["MORL_CACHE"] = os.devnull  # nothing can be kept there, so references are worked out
