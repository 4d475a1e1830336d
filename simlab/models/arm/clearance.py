"""The proof that a move takes no link through an obstacle, the pedestal or another link.

Seen from its own end, a link is a box of no width. So each of these is a *pair*: one link, and a
box that is fixed to the joint `first`. Lengths are in units of the arm's whole reach.
"""

import math
from functools import lru_cache

import numpy as np

from simlab.core.compiler.kernels import Pointer, helper, kernel, pointer
from simlab.core.values.arrays import Array
from simlab.models.arm.constraints import Constraints, moves_between
from simlab.models.arm.linkage import Mask
from simlab.models.arm.obstacles import Obstacles

MARGIN = 1e-3  # that a move keeps. A pose to stop in keeps twice as much.

_FIRST, _LINK, _X, _Y, _HALF_WIDTH, _HALF_HEIGHT, _PAIR = range(7)
_MOST_STEPS = 2000


class Clearance(Constraints):
    """The `inner` constraints, and clear of the obstacles; with `of_itself`, of its own parts too.

    A move may begin nearer than the margin, or even within something, so that it can get away.
    """

    def __init__(self, inner: Constraints, cell: Obstacles, of_itself: bool) -> None:
        super().__init__(linkage := inner.linkage, inner.rows)
        n, self._lengths = linkage.links, linkage.lengths / linkage.reach
        low, high = np.hsplit(cell.insides / linkage.reach, 2)
        boxes = np.hstack([high + low, high - low]) / 2
        pairs = [(0, link, *box) for box in boxes for link in range(n)]
        for first, length in enumerate([-linkage.ground / linkage.reach, *self._lengths]):
            if of_itself and length:
                pairs += [(first, it, 0, -length / 2, 0, length / 2) for it in range(first + 1, n)]
        self._pairs = np.array(pairs, float).reshape(-1, _PAIR)

    def allow(self, angles: Array, spare: float = 0.0) -> Mask:
        inside = super().allow(angles, spare)
        verdicts = np.array(inside, ndmin=1)
        check_pairs(self._pairs, self._lengths, moves_between(angles, angles), True, verdicts)
        return verdicts.reshape(np.shape(inside))

    def _check(self, moves: Array, verdicts: Mask) -> None:
        super()._check(moves, verdicts)
        check_pairs(self._pairs, self._lengths, moves, False, verdicts)


clearance = lru_cache(maxsize=16)(Clearance)


@helper
def _stays_apart(n: int, pair: Pointer, lengths: Pointer, move: Pointer, stops: bool) -> bool:
    """Follow θ(τ) = end + (offset + drift·τ)·exp(−τ), in steps too short to close the gap."""
    tau, give, margin = 0.0, 0.0, 2 * MARGIN if stops else MARGIN
    for _ in range(_MOST_STEPS):
        x, y, decay = -pair[_X], -pair[_Y], math.exp(-tau)
        end = offset = drift = speed = sway = half = sin = cos = 0.0
        for i in range(int(pair[_FIRST]), int(pair[_LINK]) + 1):
            end += move[i]
            offset += (move[n + i] + move[2 * n + i] * tau) * decay
            drift += move[2 * n + i] * decay
            half, sin, cos = lengths[i] / 2, math.sin(end + offset), math.cos(end + offset)
            x, y = x + lengths[i] * sin, y + lengths[i] * cos
            # Bounds, from now on, on how fast and how far any point of the link can move.
            speed += lengths[i] * (abs(drift - offset) + abs(drift) / math.e)
            sway += lengths[i] * (2 * abs(offset) + abs(drift) / math.e)
        # They are apart if their shadows are: on either axis, or on the link's normal.
        x, y, width, height = x - half * sin, y - half * cos, pair[_HALF_WIDTH], pair[_HALF_HEIGHT]
        gap = give + max(
            abs(x) - width - half * abs(sin),
            abs(y) - height - half * abs(cos),
            abs(x * cos - y * sin) - width * abs(cos) - height * abs(sin),
        )
        if tau == 0 and not stops:
            if gap < MARGIN / 10:  # it touches, and no step would be short enough
                give, gap = MARGIN / 4, gap + MARGIN / 4
            if gap <= 0:
                return True
            margin = min(margin, gap / 2)
        if gap < margin:
            return False
        if gap - margin / 2 >= sway:
            return True
        tau += (gap - margin / 2) / speed
    return False


@kernel("void(f8[:, ::1], f8[::1], f8[:, :, ::1], b1, b1[::1])")
def check_pairs(pairs: Array, lengths: Array, moves: Array, stops: bool, verdicts: Mask) -> None:
    """Strike out each of the `verdicts` whose move brings a pair together."""
    n = moves.shape[2]
    for k in range(len(verdicts)):
        move, clear = pointer(moves, 3 * n * k), verdicts[k]
        for row in range(len(pairs)):
            pair = pointer(pairs, row * _PAIR)
            clear = clear and _stays_apart(n, pair, pointer(lengths, 0), move, stops)
        verdicts[k] = clear
