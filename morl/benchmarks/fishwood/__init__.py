"""Fishwood: divide the day between fishing and gathering wood."""
