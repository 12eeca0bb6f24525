import itertools
from collections import Counter


def perft(game, depth):
    """The number of sequences of joint moves of each length up to `depth`."""
    ways, counts = Counter([game.initial_state()]), []
    for left in range(depth, 0, -1):
        following, total = Counter(), 0
        for state, count in ways.items():
            legal = [game.legal_moves(state, role) for role in game.roles]
            for joint in () if game.is_terminal(state) else itertools.product(*legal):
                total += count
                if left > 1:
                    following[game.next_state(state, joint)] += count
        ways = following
        counts.append(total)
    return counts
