"""Cart-Pole, as in the 2009 Polyathlon and in RL-Library."""
