"""Generalised benchmarks, certified fronts and exact utility metrics for multi-objective RL."""
