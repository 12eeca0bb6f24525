"""One solver on one problem, whoever wrote it."""
