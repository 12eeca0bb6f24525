"""Value iteration in which each state holds a set of vectors."""
