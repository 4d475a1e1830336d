"""Bounds that the arm must stay within, and the proof that a move does.

A joint's height is linear in the cosines of the links' headings, and a static moment is linear in
their sines. So the ground and the guard are both rows of  b + Σ cᵢ cos φᵢ + Σ sᵢ sin φᵢ ≥ 0.
"""

import math
from functools import lru_cache

import numpy as np

from simlab.core.compiler.kernels import Pointer, helper, kernel, pointer
from simlab.core.values.arrays import Array
from simlab.models.arm.linkage import Linkage, Mask
from simlab.models.arm.loads import Build, Loads, efforts

_GRAZE = 2e-11  # how far a move may break a constraint, whose row is scaled to about 1
_MOST_STEPS = 600
_PEAK = 1 / math.e  # of τ·exp(−τ)


class Constraints:
    def __init__(self, linkage: Linkage, rows: Array) -> None:
        self.linkage, self.rows = linkage, rows
        self._limits = np.concatenate([linkage.low, linkage.high])

    def margins(self, angles: Array) -> Array:
        headings = angles.cumsum(axis=-1)
        terms = np.concatenate([np.cos(headings), np.sin(headings)], axis=-1)
        return self.rows[:, 0] + terms @ self.rows[:, 1:].T

    def allow(self, angles: Array, spare: float = 0.0) -> Mask:
        """Whether poses are inside, with the share `spare` of each constant term left over."""
        return (self.margins(angles) >= spare * self.rows[:, 0] - _GRAZE / 4).all(axis=-1)

    def clear(self, starts: Array, ends: Array, pace: Array | None = None) -> Mask:
        """Whether each straight move stays inside; or, given the `pace` θ̇/ω at the start, whether
        a critically damped one does, and within the joint limits too.
        """
        moves = moves_between(starts, ends, pace)
        self._check(moves, verdicts := np.empty(len(moves), bool))
        return verdicts

    def _check(self, moves: Array, verdicts: Mask) -> None:
        check_moves(self.rows, self._limits, moves, verdicts)


def moves_between(starts: Array, ends: Array, pace: Array | None = None) -> Array:
    """The end, the offset and the drift of each move, as the kernels take them."""
    offsets = starts - ends
    moves = np.zeros((offsets.size // offsets.shape[-1], 3, offsets.shape[-1]))
    moves[:, 0], moves[:, 1] = ends, offsets
    if pace is not None:
        moves[:, 2] = offsets + pace
    return moves


@lru_cache(maxsize=16)
def ground(linkage: Linkage) -> Constraints:
    n = linkage.links
    rows = np.zeros((n, 1 + 2 * n))
    rows[:, 0] = abs(linkage.ground) / linkage.reach
    rows[:, 1 : 1 + n] = np.tri(n) * linkage.lengths / linkage.reach
    return Constraints(linkage, rows)


@lru_cache(maxsize=16)
def safe_region(linkage: Linkage, build: Build, carried: float) -> Constraints:
    """Above the ground, a row for each link; then with the `Loads.reserves` unspent at rest."""
    n = linkage.links
    # Upright, and then with each link level in turn: the differences are the sines' coefficients.
    headings = np.vstack([np.zeros(n), np.eye(n) * math.pi / 2])
    reserves = Loads(build, efforts(linkage, np.diff(headings, prepend=0.0)), carried).reserves
    rows = np.zeros((reserves.shape[1], 1 + 2 * n))
    rows[:, 0], rows[:, 1 + n :] = reserves[0], (reserves[1:] - reserves[0]).T
    rows /= np.abs(rows).sum(axis=1, keepdims=True)
    return Constraints(linkage, np.vstack([ground(linkage).rows, rows]))


@helper
def _within_limits(n: int, limits: Pointer, move: Pointer) -> bool:
    for i in range(n):
        end, offset, drift = move[i], move[n + i], move[2 * n + i]
        if drift != 0 and offset / drift < 1:
            turn = end + drift * math.exp(offset / drift - 1)
            if turn < limits[i] - _GRAZE or turn > limits[n + i] + _GRAZE:
                return False
    return True


@helper
def _within_constraint(n: int, constraint: Pointer, move: Pointer) -> bool:
    """Follow θ(τ) = end + (offset + drift·τ)·exp(−τ), in steps too short to hide a crossing."""
    tau = 0.0
    for _ in range(_MOST_STEPS):
        margin, decay = constraint[0], math.exp(-tau)
        slope = bend = sway = end = offset = drift = 0.0
        for i in range(n):
            end += move[i]
            offset += (move[n + i] + move[2 * n + i] * tau) * decay
            drift += move[2 * n + i] * decay
            c, s = constraint[1 + i], constraint[1 + n + i]
            sin, cos = math.sin(end + offset), math.cos(end + offset)
            margin += c * cos + s * sin
            slope += (s * cos - c * sin) * (drift - offset)
            # Bounds, from now on, on how sharply the margin can bend and how far it can fall.
            size, late = abs(c) + abs(s), _PEAK * abs(drift)
            speed = abs(drift - offset) + late
            bend += size * (speed * speed + abs(offset - 2 * drift) + late)
            sway += size * (2 * abs(offset) + late)
        if margin < -_GRAZE / 2:
            return False
        room = margin + _GRAZE
        if room >= sway:
            return True
        tau += (slope + math.sqrt(slope * slope + 2 * bend * room)) / bend
    return False


@kernel("void(f8[:, ::1], f8[::1], f8[:, :, ::1], b1[::1])")
def check_moves(constraints: Array, limits: Array, moves: Array, verdicts: Mask) -> None:
    n = moves.shape[2]
    for k in range(len(verdicts)):
        move = pointer(moves, 3 * n * k)
        clear = _within_limits(n, pointer(limits, 0), move)
        for row in range(len(constraints)):
            clear = clear and _within_constraint(n, pointer(constraints, row * (1 + 2 * n)), move)
        verdicts[k] = clear
