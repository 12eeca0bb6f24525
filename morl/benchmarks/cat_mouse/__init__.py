"""Cat-Mouse: on a map of cells, and in the Polyathlon's continuous world."""
