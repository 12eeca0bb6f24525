"""The Polyathlon's continuous grid world."""
