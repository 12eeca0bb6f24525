"""The platform game of the 2009 RL Competition: `docs/domains/mario.md`."""
