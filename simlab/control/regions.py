"""Convex sets of states, projected on two of them and ready to draw.

Over a short cell of time, a bounded input moves the state along one segment. A reachable set is
the sum of those segments, and in a plane such a sum is a polygon: its edges are the segments in
order of direction. Every point of it can truly be reached.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.control import arguments
from simlab.control.flow import driven, finite
from simlab.control.gramians import constant_gramian
from simlab.control.horizon import time_grid
from simlab.control.kalman import movable_part
from simlab.control.null_controllability import split_by_growth
from simlab.control.result import Result
from simlab.control.systems import takes_system
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_SIDES = 256  # of an ellipse, and about the most of half a polygon
_FADED = 20.0  # e-foldings after which later time adds nothing that could be seen


@dataclass(frozen=True, eq=False)
class Region(Result):
    """A convex polygon. `boundary` has a row per vertex, anticlockwise, and ends where it began."""

    boundary: Array
    bounded: bool = True  # if not, the true set goes on beyond the polygon

    @property
    def area(self) -> float:
        x, y = (self.boundary - self.boundary[0]).T
        return abs(float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether the polygon holds a point, or each in an array of shape (…, 2)."""
        where, low, high = plane_points(points), self.boundary.min(0), self.boundary.max(0)
        slack = 1e-12 * np.abs(self.boundary).max(axis=0)
        inside = ((low - slack <= where) & (where <= high + slack)).all(axis=-1)
        for corner, edge in zip(self.boundary, np.diff(self.boundary, axis=0), strict=False):
            inward = np.array([-edge[1], edge[0]])
            inside &= (where - corner) @ inward >= -(np.abs(inward) + slack[::-1]) @ slack
        return inside

    @property
    def summary(self) -> str:
        if not self.bounded:
            return tr("An unbounded convex region, cut off for drawing.")
        (left, bottom), (right, top) = self.boundary.min(axis=0), self.boundary.max(axis=0)
        return tr(
            "A convex region of area {area:.4g}, from {left:.4g} to {right:.4g} across and from "
            "{bottom:.4g} to {top:.4g} up.",
            area=self.area,
            left=left,
            right=right,
            bottom=bottom,
            top=top,
        )


@takes_system
def gramian_ellipse(
    A: ArrayLike, B: ArrayLike, T: float, energy: float = 1.0, *, states: Sequence[int] = (0, 1)
) -> Region:
    """The states that can be reached from rest at time T with ∫|u|² dt ≤ energy."""
    dynamics, inputs = arguments.system(A, B)
    plane = _plane(states, len(dynamics))
    whole = constant_gramian(dynamics, inputs, arguments.positive("T", T))
    values, axes = np.linalg.eigh(arguments.positive("energy", energy) * plane @ whole @ plane.T)
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    angles = 2 * np.pi * (np.arange(_SIDES + 1) % _SIDES) / _SIDES
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return Region(circle * np.sqrt(values.clip(0)) @ axes.T)


@takes_system
def reachable_set(
    A: ArrayLike,
    B: ArrayLike,
    T: float,
    u_max: ArrayLike = 1.0,
    *,
    x0: ArrayLike | None = None,
    states: Sequence[int] = (0, 1),
) -> Region:
    """The states that can be reached at time T with each |uᵢ| ≤ u_max, from x0 or from rest."""
    from scipy.linalg import expm

    dynamics, inputs, bounds = arguments.bounded_system(A, B, u_max)
    plane, T = _plane(states, len(dynamics)), arguments.positive("T", T)
    with np.errstate(all="ignore"):
        outline = _sum_of_segments(_segments(dynamics, inputs * bounds, T) @ plane.T)
        if x0 is not None:
            outline += plane @ expm(dynamics * T) @ arguments.state("x0", x0, len(dynamics))
    return Region(finite(outline))


@takes_system
def null_controllable_set(
    A: ArrayLike,
    B: ArrayLike,
    T: float | None = None,
    u_max: ArrayLike = 1.0,
    *,
    states: Sequence[int] = (0, 1),
    extent: float = 100.0,
) -> Region:
    """The starts that can be brought to rest within T, or, without T, in however long.

    The latter is unbounded along any mode that does not grow, and is drawn `extent` far that way.
    """
    dynamics, inputs, bounds = arguments.bounded_system(A, B, u_max)
    if T is not None:  # run backward in time
        return reachable_set(-dynamics, inputs, T, bounds, states=states)
    plane, extent = _plane(states, len(dynamics)), arguments.positive("extent", extent)
    part = movable_part(dynamics, inputs * bounds)
    if not part.rank:
        return Region(np.zeros((2, 2)))
    not_growing, growing = split_by_growth(part)
    free = np.linalg.qr(part.embed @ not_growing.columns)[0]
    directions, sizes, _ = np.linalg.svd(plane @ free, full_matrices=False)
    unbounded = directions.T[sizes > 1e-10]
    segments = [extent * unbounded]
    if len(unbounded) < 2 and growing.A.size:
        long = _FADED / np.linalg.eigvals(growing.A).real.min()
        to_plane = plane @ part.embed @ growing.columns
        segments.append(_segments(-growing.A, growing.rows @ part.B, long) @ to_plane.T)
    return Region(_sum_of_segments(np.concatenate(segments)), bounded=not len(unbounded))


def plane_points(points: ArrayLike) -> Array:
    array = arguments.numbers("points", points)
    if array.shape[-1:] != (2,):
        raise SimlabError(
            tr("points is {shape}. Give two numbers for each.", shape=arguments.shape_of(array)),
            "points",
        )
    return array


def _plane(states: Sequence[int], count: int) -> Array:
    """The two rows that pick `states` out of a state."""
    chosen = arguments.numbers("states", states)
    if count < 2:
        raise SimlabError(
            tr("states must be the indices of two different states, but A has only one."), "states"
        )
    if chosen.shape != (2,) or len(set(chosen) & set(range(count))) != 2:
        raise SimlabError(
            tr(
                "states must be the indices of two different states, from 0 to {last}.",
                last=count - 1,
            ),
            "states",
        )
    return np.eye(count)[chosen.astype(int)]


def _segments(A: Array, B: Array, T: float) -> Array:
    """∫ e^{At}·b dt over each cell of time and for each column b of B, as rows."""
    half_turns = T * np.abs(np.linalg.eigvals(A).imag).max() / np.pi
    grid = time_grid(A, T, cells=512, per_half_turn=64 if half_turns < 1000 else 10)
    integrals = driven(A, B, B[:, :0], T)(grid)
    return np.diff(integrals, axis=0).swapaxes(1, 2).reshape(-1, len(A))


def _sum_of_segments(halves: Array) -> Array:
    """The outline of the sum of the segments from −h to h."""
    halves = finite(halves)[halves.any(axis=1)]
    if not len(halves):
        return np.zeros((2, 2))
    halves = np.where(halves[:, 1:] < 0, -halves, halves) + 0.0  # no −0: its angle would be −π
    # Measured where the set is round, so that a thin one keeps its shape too.
    _, widths, axes = np.linalg.svd(halves, full_matrices=False)
    halves = halves[np.argsort(np.arctan2(*(halves / np.abs(halves).max(0).clip(1e-300)).T[::-1]))]
    rounded = halves @ axes.T / widths.clip(1e-12 * widths[0])
    rounded /= np.linalg.norm(rounded, axis=1, keepdims=True).clip(1e-300)
    turns = np.linalg.norm(np.diff(rounded, axis=0), axis=1).cumsum()
    # Edges of nearly the same direction merge into one.
    firsts = np.unique(np.r_[0, turns] // (np.pi / _SIDES), return_index=True)[1]
    edges = 2 * np.add.reduceat(halves, firsts)
    side = edges.cumsum(axis=0) - edges.sum(axis=0) / 2
    return np.concatenate([side, -side, side[:1]])
