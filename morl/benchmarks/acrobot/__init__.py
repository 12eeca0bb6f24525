"""The Acrobot of the 2009 competition, plain and generalised, and that of the textbook."""
