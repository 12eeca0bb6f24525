"""The Λ test of Insa-Cabrera, Dowe and Hernández-Orallo (2011)."""
