"""Many runs: experiment files, workers and the store of results."""
