"""What all domains and solvers share. `docs/architecture.md` shows how the parts fit."""
