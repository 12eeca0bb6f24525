"""The distributed sensor network of the 2005 benchmarking event."""
