"""Deep-sea treasure: convex, concave, mirrored and stochastic."""
