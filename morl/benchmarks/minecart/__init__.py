"""Minecart: drive to mines, dig two ores and bring them home."""
