import morl


def nash(returns):
    return returns.min(axis=1)


def first(env, steps, seed):
    yield [morl.extend.Plan([0])]


def both(env, steps, seed):
    yield [morl.extend.Plan([0]), morl.extend.Plan([1])]
