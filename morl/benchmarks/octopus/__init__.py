"""The octopus arm of the 2009 RL Competition: `docs/domains/large.md`."""
