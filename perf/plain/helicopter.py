import math
import random

DEVIATIONS = (0.1941, 0.2975, 0.6058, 0.1508, 0.2492, 0.0734)
LIMITS = (5,) * 3 + (20,) * 3 + (12.566,) * 3 + (1,) * 3


def product(p, q):
    return (
        p[3] * q[0] + p[0] * q[3] + p[1] * q[2] - p[2] * q[1],
        p[3] * q[1] - p[0] * q[2] + p[1] * q[3] + p[2] * q[0],
        p[3] * q[2] + p[0] * q[1] - p[1] * q[0] + p[2] * q[3],
        p[3] * q[3] - p[0] * q[0] - p[1] * q[1] - p[2] * q[2],
    )


def inverse(q):
    return -q[0], -q[1], -q[2], q[3]


def rotated(q, vector):
    return product(product(q, (*vector, 0)), inverse(q))[:3]


def advanced(vector, rate):
    return [x + 0.01 * dx for x, dx in zip(vector, rate, strict=True)]


class PlainHelicopter:
    def __init__(self, wind=(0, 0), noise=1):
        self.wind, self.noise = (5 * wind[0], 5 * wind[1], 0), noise
        self.v, self.p, self.w, self.q, self.n = [0] * 3, [0] * 3, [0] * 3, (0, 0, 0, 1), [0] * 6

    def step(self, action):
        a, v, p, w, q = [min(max(x, -1), 1) for x in action], self.v, self.p, self.w, self.q
        shocks = (0.4 * self.noise * random.gauss(0, deviation) for deviation in DEVIATIONS)
        n, crashed = [0.8 * old + new for old, new in zip(self.n, shocks, strict=True)], False
        for _ in range(10):
            p, b, air = advanced(p, v), rotated(inverse(q), v), rotated(inverse(q), self.wind)
            drag = -0.18 * (b[0] + air[0]), -0.43 * (b[1] + air[1]) - 0.54, -0.49 * b[2]
            f = rotated(q, (drag[0] + n[0], drag[1] + n[1], drag[2] + n[2] - 42.15 * a[3]))
            v, half = advanced(v, (f[0], f[1], f[2] + 9.81)), math.hypot(*w) / 200
            factor = math.sin(half) / half / 200 if half else 0
            q = product(q, (factor * w[0], factor * w[1], factor * w[2], math.cos(half)))
            torque = 33.04 * a[0] + n[3], -33.32 * a[1] + n[4], 70.54 * a[2] + n[5]
            w = advanced(
                w, (torque[0] - 12.78 * w[0], torque[1] - 10.12 * w[1], torque[2] - 8.16 * w[2])
            )
            crashed |= max(map(abs, p[:2])) > 20 or max(map(abs, v)) > 5
            crashed |= max(map(abs, w)) > 12.566 or abs(q[3]) < math.cos(math.pi / 12)
        self.v, self.p, self.w, self.q, self.n = v, p, w, q, n
        seen = *rotated(inverse(q), v), *rotated(inverse(q), p), *w, *q[:3]
        observation = [min(max(x, -most), most) for x, most in zip(seen, LIMITS, strict=True)]
        return observation, -sum(x * x for x in (*v, *p, *w, *q[:3])), crashed
