"""Plain Python versions of some rules: the baselines of speed, and independent answers."""
