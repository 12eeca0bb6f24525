"""What a policy earns: exactly wherever there is a model, and otherwise by rollouts."""
