"""The simple and associative bandits of the 2009 Polyathlon."""
