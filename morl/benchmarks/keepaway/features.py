"""The 13 numbers that the keeper with the ball sees, and the hand-coded choice among them."""

import math

from morl.benchmarks.common.plane import direction, norm, turn_between
from morl.benchmarks.keepaway.server import KEEPERS, place
from morl.benchmarks.keepaway.skills import SAFE_DISTANCE
from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel

HOLD, PASS_NEAR, PASS_FAR = range(3)


@kernel
def write_features(state: Floats, keeper: int, vision_step: float, out: Floats) -> tuple[int, int]:
    """Also gives the team-mates, the nearer first."""
    here = place(state, keeper)
    near, far = (keeper + 1) % KEEPERS, (keeper + 2) % KEEPERS
    k2, k3 = _seen(state, near, here, vision_step), _seen(state, far, here, vision_step)
    t1, t2 = _seen(state, KEEPERS, here, vision_step), _seen(state, KEEPERS + 1, here, vision_step)
    if norm(k3) < norm(k2):
        k2, k3, near, far = k3, k2, far, near
    if norm(t2) < norm(t1):
        t1, t2 = t2, t1
    out[0] = norm(here)
    for number, other in enumerate((k2, k3, t1, t2)):
        out[1 + number], out[5 + number] = norm(other), norm(here + other)
    for number, mate in enumerate((k2, k3)):
        out[9 + number] = min(norm(mate - t1), norm(mate - t2))
        angle = min(abs(turn_between(mate, t1)), abs(turn_between(mate, t2)))
        out[11 + number] = math.degrees(angle)
    return near, far


@kernel
def _seen(state: Floats, other: int, here: complex, step: float) -> complex:
    """The server rounds a distance's logarithm to `step`, then to 0.1 m, and angles to degrees."""
    offset = place(state, other) - here
    if step == 0.0:
        return offset
    distance = math.exp(step * round(math.log(norm(offset) + 1e-10) / step))
    degrees = round(math.degrees(turn_between(1 + 0j, offset)))
    return direction(math.radians(degrees)) * (round(10 * distance) / 10)


@kernel
def hand_coded(features: Floats) -> int:
    """Hold while the takers are far; then pass to the most open team-mate, if it is open enough."""
    near, far = 4 * features[9] + features[11], 4 * features[10] + features[12]
    if features[3] > SAFE_DISTANCE or max(near, far) <= 90:
        return HOLD
    return PASS_NEAR if near >= far else PASS_FAR
