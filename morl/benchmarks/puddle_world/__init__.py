"""Puddle World, as RL-Library has it."""
