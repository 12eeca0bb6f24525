"""Online planners: before each move they search copies of the state in the forward model."""
