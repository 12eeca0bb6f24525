"""The hovering regime, and the price of leaving it."""

import math

STEPS = 6000
SPEED = 5.0
DISTANCE = 20.0
RATE = 4 * 3.1415
HALF_TURN = math.radians(15)  # a quaternion holds half of the angle

CRASH_COSTS = (3 * DISTANCE**2, 3 * SPEED**2, 3 * RATE**2 + math.sin(HALF_TURN) ** 2)
"""What a crash costs in position, velocity and rotation, for each step that is not flown."""

OBSERVED = (SPEED,) * 3 + (DISTANCE,) * 3 + (RATE,) * 3 + (1.0,) * 3
