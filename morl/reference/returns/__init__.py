"""Whole returns on a model: their distribution under a policy, and induction over them."""
