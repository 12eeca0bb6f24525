"""Helicopter hovering, from the 2008 and 2009 RL Competitions: `docs/domains/large.md`."""
