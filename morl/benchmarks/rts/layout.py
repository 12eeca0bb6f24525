"""The numbers that the game, its observations and its orders are written in."""

MAP_SIZE = 560
PATCHES, PATCH_RADIUS = 10, 16
LOAD, MINING_STEPS = 10, 3

WORKER, MARINE, BASE, PATCH = range(4)
OPPONENT, LEARNER, NATURE = range(3)
NONE = -1

TYPE, ID, OWNER, X, Y, RADIUS, SIGHT, HIT_POINTS, ARMOUR, SPEED, MOVING, MINERALS = range(12)
SHOWN = 12
"""An observation is the stock, then these entries for each id, then for each id a 1 if it shows.

With n units to a side, the opponent's ids are 0 to n - 1, the learner's the next n, and the
patches' the rest.
"""

MOVE, BUILD, STOP, TRAIN_WORKER, TRAIN_MARINE, ATTACK = range(6)
ORDER_SIZE = 6
"""An order is a unit's id, a verb, x, y, a speed and a target's id."""

UNIT_KEYS = ("radius", "sight", "hit_points", "armour", "speed", "range", "attack", "cost", "steps")
RANGE, ATTACK_VALUE, COST, STEPS = range(5, 9)
"""Columns of the table of unit values. The first five are those of an observation from RADIUS."""
