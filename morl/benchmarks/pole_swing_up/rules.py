"""Cart-Pole's physics with the pole hanging at the start."""

import math

from morl.benchmarks.cart_pole import rules as cart
from morl.benchmarks.cart_pole.instance import TRACK_END
from morl.benchmarks.cart_pole.rules import ANGLE, SPEED, SPIN, X
from morl.benchmarks.common.kernels import clip, wrapped
from morl.core.arrays import Floats, Stream
from morl.core.compile.kernel import kernel, rules_parameters

TIME, SUCCESS, FAILURE = range(3)

observe = cart.observe


@rules_parameters
class Params(cart.Params):
    """The same fields; the type selects these rules."""


@kernel
def reset(params: Params, state: Floats, rng: Stream) -> None:
    cart.reset(params, state, rng)
    state[ANGLE] = wrapped(state[ANGLE] + math.pi)


@kernel(inline=True)
def step(params: Params, state: Floats, action: int, rng: Stream, reward: Floats) -> bool:
    cart.push(params, state, action, rng)
    state[ANGLE] = wrapped(state[ANGLE])
    for entry in (SPEED, SPIN):
        state[entry] = clip(state[entry], -params.bounds[entry], params.bounds[entry])
    if abs(state[ANGLE]) < math.pi / 4 and abs(state[SPIN]) < 1.0:
        reward[SUCCESS] = 1.0
    elif abs(state[X]) > TRACK_END:
        reward[FAILURE] = -1.0
    else:
        reward[TIME] = -1.0
        return False
    return True
