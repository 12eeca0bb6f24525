"""`morl score`: choosing a reference for anyone's fronts, scoring them, and writing the results."""
