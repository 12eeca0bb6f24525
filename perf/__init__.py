"""Speed and memory measurements. Each `bench_*.py` has a `main()` that prints its figures."""
