"""Keepaway, from the 2008 RL Competition: `docs/domains/large.md`."""
