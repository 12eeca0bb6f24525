"""Garnet: random decision processes, stationary or drifting."""
