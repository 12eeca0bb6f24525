"""Single-objective agents, on tables or tile coding."""
