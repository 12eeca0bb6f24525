"""Compiling kernels, and knowing which sources their machine code came from."""
