"""RL-Glue 3 and MORL-Glue, byte for byte."""
