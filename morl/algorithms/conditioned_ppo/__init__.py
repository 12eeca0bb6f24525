"""One policy network for every linear preference, with continuous or discrete actions."""
