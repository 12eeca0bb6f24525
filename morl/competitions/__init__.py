"""Competitions: secret sets of instances, entries, and standings. See `docs/competitions.md`."""
