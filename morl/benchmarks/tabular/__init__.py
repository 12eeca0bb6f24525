"""Any finite problem, given by its transitions and rewards."""
