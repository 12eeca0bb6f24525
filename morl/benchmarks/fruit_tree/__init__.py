"""Fruit tree: descend to one leaf of nutrients."""
