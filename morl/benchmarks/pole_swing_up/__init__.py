"""Pole Swing-Up, as in the 2009 Polyathlon."""
