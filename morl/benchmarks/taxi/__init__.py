"""Dietterich's Taxi, as RL-Library has it."""
