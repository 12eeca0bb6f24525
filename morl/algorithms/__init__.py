"""Solvers and agents. They know domains only through `morl.core`."""
