"""The parts of multi-objective Monte Carlo tree search."""
