"""The convex-hull backup, for the value iteration of `morl.reference.sets`."""
