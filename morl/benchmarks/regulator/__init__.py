"""The regulator: linear dynamics and quadratic objectives, whose front is known."""
