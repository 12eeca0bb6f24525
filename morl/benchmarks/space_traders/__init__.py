"""Space Traders: a round trip on which speed risks failure."""
