"""Breakable bottles: deliver two bottles without littering."""
