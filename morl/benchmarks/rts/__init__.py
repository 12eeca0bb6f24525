"""The real-time strategy game of the 2008 RL Competition: `docs/domains/large.md`."""
