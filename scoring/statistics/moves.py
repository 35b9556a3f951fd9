"""Two judges on the same labelled calls: whether the second is nearer to the labels than luck would make it."""

from collections.abc import Sequence
from typing import NamedTuple

import scipy

from scoring.statistics.agreement import Pair
from scoring.statistics.samples import ALPHA

# Against one point for a right verdict and none for no verdict, so that guessing is no gain.
COST_OF_A_MISTAKE = 2


class Move(NamedTuple):
    gain: int
    weight: float = 1


def gain(before: Pair | None, after: Pair | None) -> int:
    """None stands for a judge that is unsure."""
    old, new = (0 if pair is None else 1 if pair.agrees else -COST_OF_A_MISTAKE for pair in (before, after))
    return new - old


def sign_test(moves: Sequence[Move]) -> int:
    """1 if the second judge is better and -1 if it is worse. 0 if it could be luck, or if the weights say otherwise."""
    fixed, broken = sum(move.gain > 0 for move in moves), sum(move.gain < 0 for move in moves)
    weighted = sum(move.gain * move.weight for move in moves)
    clear = weighted * (fixed - broken) > 0 and 2 * scipy.special.bdtr(min(fixed, broken), fixed + broken, 0.5) < ALPHA
    return (1 if fixed > broken else -1) if clear else 0
