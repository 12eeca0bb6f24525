"""The multi-objective mountain cars, with discrete or continuous actions."""
