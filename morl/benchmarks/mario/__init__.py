"""The platform game of the 2009 RL Competition: `docs/domains/large.md`."""
