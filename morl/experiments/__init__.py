"""Experiment files, the runner, the result store and competitions."""
