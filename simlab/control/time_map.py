"""The least time from many points of a plane at once, from the support function.

A start x can reach rest within T exactly when  |η·x| ≤ h(η, T) = ∫₀ᵀ |Bᵀe^{−Aᵀt}η|₁ dt  for every
direction η. One table of h therefore serves all points: each direction gives a time by
interpolation, and the least time is the largest of them.
"""

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.flow import Exponential, driven
from simlab.control.horizon import time_grid
from simlab.control.kalman import movable_part
from simlab.control.regions import plane_points
from simlab.control.systems import takes_system
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_DIRECTIONS = 160  # for each input
_CORNER = 40  # more of them, crowded where a switch comes very early
_MOST_GROWTH = 300.0  # e-foldings that can be squared without overflow
_FADED = 30.0  # e-foldings after which more time gains nothing
_MOST_HALF_TURNS = 1000


@takes_system
def min_time_map(A: ArrayLike, B: ArrayLike, points: ArrayLike, u_max: ArrayLike = 1.0) -> Array:
    """The least time to rest from each of `points`, of shape (…, 2); inf where there is none.

    For a controllable system of two states. It is meant for pictures: `min_time` is exact.
    """
    from scipy.linalg import schur

    dynamics, inputs, bounds = arguments.bounded_system(A, B, u_max)
    where = plane_points(points)
    if len(dynamics) != 2:
        raise SimlabError(
            tr(
                "A must be 2×2 for a map, but is {shape}. Use min_time.",
                shape=arguments.shape_of(dynamics),
            ),
            "A",
        )
    part = movable_part(dynamics, inputs * bounds)
    if part.lost_modes:
        raise SimlabError(
            tr("B does not control both states, so there is no map. Use min_time."), "B"
        )

    # With the rightmost mode last and on its own, the other one cannot drown it in rounding.
    form, basis = schur(part.A)
    if not form[1, 0] and form[0, 0] > form[1, 1]:
        leftmost = np.array([form[0, 1], form[1, 1] - form[0, 0]])
        turn = np.array([leftmost, [-leftmost[1], leftmost[0]]]).T / np.linalg.norm(leftmost)
        form, basis = np.triu(turn.T @ form @ turn), basis @ turn
    drive, starts = basis.T @ part.B, where.reshape(-1, 2) @ part.project.T @ basis

    times = _times_within_growth(form, drive, starts)
    if not form[1, 0]:
        alone = _scalar_time(form[1, 1], np.abs(drive[1]).sum(), starts[:, 1])
        # Past the table's end, the other mode is so fast that it takes no time to speak of.
        is_other_fast = form[0, 0] < -10 * abs(form[1, 1])
        times = np.where(np.isinf(times) & is_other_fast, alone, np.maximum(times, alone))
    return times.reshape(where.shape[:-1])


def _times_within_growth(A: Array, B: Array, starts: Array) -> Array:
    """Tables for ever longer horizons, each for the starts that the one before left over."""
    poles = np.linalg.eigvals(A)
    slowest, swing = poles.real.min(), np.abs(poles.imag).max()
    speed = float(np.linalg.norm(A, 2)) or 1.0
    longest = 1e12 / speed
    if slowest:
        longest = min(longest, _FADED / slowest if slowest > 0 else -_MOST_GROWTH / slowest)
    too_long = _MOST_HALF_TURNS * np.pi / swing if swing else np.inf

    times = np.where(starts.any(axis=1), np.inf, 0.0)
    T = 1 / speed / 1024
    while (left := np.isinf(times)).any() and longest > T:
        checkpoint()
        if too_long <= T:
            raise SimlabError(
                tr("points lie too many switches from rest for a map. Bring them nearer."), "points"
            )
        T = min(4 * T, longest, too_long)
        times[left] = _times_within(A, B, starts[left], T)
    return times


def _times_within(A: Array, B: Array, starts: Array, T: float) -> Array:
    swing = np.abs(np.linalg.eigvals(A).imag).max()
    grid = time_grid(A, T, cells=1000, per_half_turn=64)
    grid = np.union1d(grid, np.geomspace(1e-6 * T, T / 50, 200))
    pushes = np.diff(driven(-A, B, B[:, :0], T)(grid), axis=0).swapaxes(0, 1).reshape(2, -1)

    # The directions that matter are those that switch some input, at some time s.
    span = min(T, np.pi / swing) if swing else T
    early = np.geomspace(1e-6, 0.05, _CORNER)
    switch_times = span * np.r_[np.linspace(0, 1, _DIRECTIONS), early]
    normals = Exponential(-A, B, span)(switch_times).swapaxes(1, 2).reshape(-1, 2)[:, ::-1]
    normals = normals[normals.any(axis=1)] * [-1, 1]

    def supports(normal: Array) -> Array:
        return np.r_[0, np.abs(normal @ pushes).reshape(-1, B.shape[1]).sum(axis=1).cumsum()]

    # A few directions are enough to rule out most starts that are too far for this table.
    near = np.arange(len(starts))
    for normal in normals[::20]:
        near = near[np.abs(starts[near] @ normal) <= supports(normal)[-1]]
    times, worst, kept = np.full(len(starts), np.inf), np.zeros(len(near)), starts[near]
    for normal in normals if len(near) else ():
        checkpoint()
        needed = np.interp(np.abs(kept @ normal), supports(normal), grid, right=np.inf)
        np.maximum(worst, needed, out=worst)
    times[near] = worst
    return times


def _scalar_time(pole: float, strength: float, starts: Array) -> Array:
    """The least time for ż = pole·z + u with |u| ≤ strength."""
    distances = np.abs(starts) / strength
    if not pole:
        return distances
    with np.errstate(divide="ignore"):
        return -np.log1p((-pole * distances).clip(-1)) / pole
