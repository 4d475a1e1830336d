"""When the arm is where along a path, which is curves that join without a corner.

With u = s̈ and x = ṡ², every limit is a row  a·u + b·x + c ≥ 0. The least time within such rows is
found by reachability analysis on a grid (Pham and Pham, 2018): backward, the greatest x from which
the arm can still stop; and then forward, always as fast as that allows.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from simlab.core.compiler.kernels import kernel
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.models.arm import strokes
from simlab.models.arm.linkage import Indices, Linkage
from simlab.models.arm.loads import Build, Efforts, G, Loads, efforts

BINDS = 0.98  # a limit binds when this share of it is used

_STEPS = 48  # of the first grid, along a path's longest curve
_SLACK = 0.015  # a step is divided if it leaves more than this share of every limit unused
_REFINEMENTS = 3
_EASING = 24  # cubics for each curve, in a smooth timing: fewer are gentler, and slower
_WITHIN = np.linspace(0, 1, 5)  # where each step is examined
_SPARE = 3e-4  # of each limit, for what lies between those
_UNBOUNDED = 1e10  # x, where nothing limits it
_COMPASS = np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False))
# From four control points of a uniform cubic B-spline, to the coefficients of 1, u, u² and u³.
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


class Limit(NamedTuple):
    """What keeps the fastest timing from being faster."""

    kind: str  # one of KINDS
    joint: int | None  # its index

    @property
    def numbers(self) -> tuple[int, int]:
        """Of its kind and its joint, from 1, as the signals give them."""
        return KINDS.index(self.kind) + 1, 0 if self.joint is None else self.joint + 1

    @property
    def label(self) -> str:
        if self.joint is None:
            return tr("Tipping")
        if self.kind == "speed":
            return tr("Speed of joint {number}", number=self.joint + 1)
        return tr("Torque of joint {number}", number=self.joint + 1)


KINDS = ("torque", "speed", "tipping")


def limits_of(links: int) -> list[Limit]:
    """In the order of `shares_used`."""
    return [*(Limit(kind, i) for kind in KINDS[:2] for i in range(links)), Limit("tipping", None)]


def shares_used(loads: Loads, rates: Array, speed_limits: tuple[float, ...]) -> Array:
    """How much of each limit is used, the safety factor included: 1 at its bound."""
    torques = np.abs(loads.torques) * loads.build.safety_factor / loads.build.ratings
    # The base is near its bound only if both its margin and its safety factor are.
    with np.errstate(divide="ignore"):
        base = np.minimum(loads.base_use, loads.build.safety_factor / loads.safety)
    return np.column_stack([torques, np.abs(rates) / speed_limits, base])


class Pace(NamedTuple):
    """The limits of a smooth job. The first two hold at the tip and along every link."""

    speed: float
    acceleration: float
    speed_limits: tuple[float, ...]  # rad/s, of each joint


class Schedule(NamedTuple):
    """A row for each stroke: which of the path's curves it runs along, for how long, and how."""

    curves: Indices
    durations: Array
    laws: Array


class _Grid:
    """Steps along a path, each examined at several points.

    `cuts` run from 0 to the number of curves: the whole part is the curve, and the rest its share.
    """

    def __init__(self, path: Array, cuts: Array) -> None:
        # Each curve takes so much of s that dθ/ds is the same on both sides of a join.
        arriving = np.linalg.norm(path[:-1, 3] - path[:-1, 2], axis=1)
        leaving = np.linalg.norm(path[1:, 1] - path[1:, 0], axis=1)
        spans = np.append(1.0, leaving / arriving).cumprod()
        self.spans, self.curves = spans / spans.max(), cuts[:-1].astype(int)
        self.starts, self.shares = cuts[:-1] - self.curves, np.diff(cuts)
        self.steps = self.shares * self.spans[self.curves]
        at = (self.starts[:, np.newaxis] + np.outer(self.shares, _WITHIN)).reshape(-1, 1)
        curves = np.repeat(self.curves, len(_WITHIN))
        self.angles, slopes, bends = strokes.along(path[curves], at, strokes.EVEN)
        spans = self.spans[curves, np.newaxis]
        self.slopes, self.bends = slopes / spans, bends / spans**2

    def rows(self, linkage: Linkage, reserves: Callable[..., Array]) -> Array:
        """a, b and c at each point of each step. The reserves are affine, so three tries tell."""
        none = 0 * self.angles
        motions = ((none, self.slopes), (self.slopes, self.bends), (none, none))
        a, b, c = (reserves(efforts(linkage, self.angles, *it)) for it in motions)
        return np.array([a - c, b - c, c]).reshape(3, len(self.steps), len(_WITHIN), -1)

    def quickest(self, rows: Array, speed_use: Array) -> tuple[Array, Array]:
        """ṡ between the steps, and by what factor it must be slowed to hold within each.

        `speed_use` is the greatest share of a speed limit that ṡ = 1 uses, at each point.
        """
        # The rows in terms of x at the step's two ends:  p·x₀ + q·x₁ + c ≥ 0.
        a, b, c = rows
        a, late = a / (2 * self.steps[:, np.newaxis, np.newaxis]), _WITHIN[:, np.newaxis]
        p, q = b * (1 - late) - a, b * late + a
        # A parabola stays above the least of its three Bernstein coefficients.
        hull = [
            np.hstack([it[:, 0], 2 * it[:, 2] - (it[:, 0] + it[:, -1]) / 2, it[:, -1]])
            for it in (p, q, c - np.minimum(c / 2, _SPARE * c.max(axis=(0, 1))))
        ]
        hull[2] = np.maximum(hull[2], np.tile(c.min(axis=1), 3) / 4)
        strain = (speed_use.reshape(len(self.steps), -1) / (1 - _SPARE)) ** 2
        x = np.append(0, 1 / np.maximum(strain[:, -1], 1 / _UNBOUNDED))
        x[-1] = 0
        reach_and_run(*hull, x)
        first, last = x[:-1, np.newaxis, np.newaxis], x[1:, np.newaxis, np.newaxis]
        used = -(p * first + q * last) / c * (1 + _SPARE / 4)
        too_fast = strain * (first + (last - first) * late)[..., 0]
        worst = np.maximum(used.max(axis=2), too_fast).max(axis=1)
        return np.sqrt(x), np.sqrt(np.maximum(worst, 1))

    def motion(self, rates: Array) -> tuple[Array, Array, Array]:
        """Angles, rates and accelerations at every point, given ṡ between the steps."""
        gains = np.diff(rates**2)
        x = (rates[:-1, np.newaxis] ** 2 + np.outer(gains, _WITHIN)).reshape(-1, 1).clip(0)
        u = np.repeat(gains / (2 * self.steps), len(_WITHIN))[:, np.newaxis]
        return self.angles, self.slopes * np.sqrt(x), self.slopes * u + self.bends * x

    def durations(self, rates: Array) -> Array:
        return 2 * self.steps / (rates[:-1] + rates[1:])


def _first_cuts(path: Array) -> Array:
    """The steps are finer at the ends, where the arm may get up to speed at once."""
    turns = np.linalg.norm(np.diff(path, axis=1), axis=2).sum(axis=1)
    counts = np.maximum(_STEPS * turns / turns.max(), _STEPS / 2).astype(int)
    cuts, finer = _divided(np.arange(len(path) + 1.0), counts), 0.5 ** np.arange(1, 5)
    return np.union1d(cuts, np.append(finer / counts[0], len(path) - finer / counts[-1]))


def _divided(cuts: Array, parts: Indices) -> Array:
    step = np.repeat(np.arange(len(parts)), parts)
    shares = (np.arange(len(step)) - step.searchsorted(step)) / parts[step]
    return np.append(cuts[step] + shares * np.diff(cuts)[step], cuts[-1])


@kernel("void(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1])")
def reach_and_run(p: Array, q: Array, c: Array, x: Array) -> None:
    """Lower `x` until  p·x[i] + q·x[i + 1] + c ≥ 0  in every row of each step i. All c are > 0."""
    steps, rows = p.shape
    for i in range(steps - 1, -1, -1):
        # Where one end could go fast only by stalling the other, they share alike.
        for k in range(rows):
            if p[i, k] < 0 and q[i, k] < 0:
                most = -c[i, k] / (p[i, k] + q[i, k])
                x[i], x[i + 1] = min(x[i], most), min(x[i + 1], most)
        # The braking that one row asks for must be allowed by all others: Newton's method.
        for _ in range(2 * rows + 2):
            low, low_at, low_slope = 0.0, 0.0, 0.0
            high, high_at, high_slope = x[i + 1], x[i + 1], 0.0
            for k in range(rows):
                if q[i, k] == 0:
                    x[i] = min(x[i], -c[i, k] / p[i, k]) if p[i, k] < 0 else x[i]
                    continue
                at, slope = -c[i, k] / q[i, k], -p[i, k] / q[i, k]
                if q[i, k] > 0 and at + slope * x[i] > low:
                    low, low_at, low_slope = at + slope * x[i], at, slope
                elif q[i, k] < 0 <= p[i, k] and at + slope * x[i] < high:
                    high, high_at, high_slope = at + slope * x[i], at, slope
            if low <= high * (1 + 1e-12) or low_slope <= high_slope:
                break
            x[i] = min(x[i], (high_at - low_at) / (low_slope - high_slope))
    for i in range(steps):
        for k in range(rows):
            if q[i, k] < 0 <= p[i, k]:
                x[i + 1] = min(x[i + 1], -(c[i, k] + p[i, k] * x[i]) / q[i, k])


def fastest(
    linkage: Linkage, path: Array, build: Build, carried: float, speed_limits: tuple[float, ...]
) -> Schedule | None:
    """In the least time that the loads and the joints' speeds allow; None if unsafe at rest."""
    cuts = _first_cuts(path)
    for left in range(_REFINEMENTS, -1, -1):
        grid = _Grid(path, cuts)
        rows = grid.rows(linkage, lambda needs: Loads(build, needs, carried).reserves)
        if rows[2].min() <= 0:
            return None
        rates, slowing = grid.quickest(rows, (np.abs(grid.slopes) / speed_limits).max(axis=1))
        motion = grid.motion(rates)
        used = shares_used(
            Loads(build, efforts(linkage, *motion), carried), motion[1], speed_limits
        )
        slack = 1 - used.max(axis=1).reshape(len(slowing), -1).min(axis=1)
        parts = np.where(slowing > 1.0005, 4, np.ceil(1.3 * slack / _SLACK).clip(1, 4)).astype(int)
        durations = grid.durations(rates)
        if not left or (
            slowing.max() < 1.001 and durations @ (slack > _SLACK) < 0.05 * durations.sum()
        ):
            break
        cuts = _divided(cuts, parts)
    rates /= slowing.max()
    early = 2 * grid.shares * rates[:-1] / (rates[:-1] + rates[1:])
    laws = np.zeros((len(early), len(strokes.EVEN)))
    laws[:, :3] = np.column_stack([grid.starts, early, grid.shares - early])
    return Schedule(grid.curves, grid.durations(rates), laws)


def smooth(linkage: Linkage, path: Array, pace: Pace) -> Schedule:
    """A single curve is run with least jerk. Several are run as one, without a stop."""
    if len(path) > 1:
        return _eased(linkage, path, pace)
    motion = strokes.along(path, strokes.SHARES[:, np.newaxis], strokes.LEAST_JERK)
    duration = max(_slowing(linkage, pace, *motion), 0.01)
    return Schedule(np.zeros(1, int), np.array([duration]), np.array([strokes.LEAST_JERK]))


def _speed_use(linkage: Linkage, pace: Pace, angles: Array, rates: Array) -> Array:
    """The greatest share of any limit on speed that is used."""
    spans = linkage.lengths * rates.cumsum(axis=1) * np.exp(1j * angles.cumsum(axis=1))
    of_joints = np.abs(rates) / pace.speed_limits * (1 + _SPARE)
    return np.maximum(np.abs(spans.cumsum(axis=1)) / pace.speed, of_joints).max(axis=1)


def _slowing(
    linkage: Linkage, pace: Pace, angles: Array, rates: Array, accelerations: Array
) -> float:
    """How many times longer a motion must take, to be just within the pace."""
    needs = efforts(linkage, angles, rates, accelerations)
    hardest = np.hypot(needs.fx, needs.fy - G).max()
    return max(
        _speed_use(linkage, pace, angles, rates).max(), math.sqrt(hardest / pace.acceleration)
    )


def _acceleration_left(most: float, needs: Efforts) -> Array:
    """For each body, toward each side of a polygon that stands for the circle."""
    swings = (needs.fx + 1j * (needs.fy - G))[..., np.newaxis]
    return most - (swings * _COMPASS).real.reshape(len(swings), -1)


def _eased(linkage: Linkage, path: Array, pace: Pace) -> Schedule:
    """The quickest timing within the pace gives the control points of a B-spline s(t)."""
    grid = _Grid(path, _first_cuts(path))
    rows = grid.rows(linkage, partial(_acceleration_left, pace.acceleration))
    # Easing spreads s̈ over a join, where the curvature jumps: so each step heeds its neighbours.
    nearby = np.arange(len(grid.steps))[:, np.newaxis] + (-1, 0, 1)
    rows = np.concatenate([rows.take(it, axis=1, mode="clip") for it in nearby.T], axis=-1)
    rates, _ = grid.quickest(rows, _speed_use(linkage, pace, grid.angles, grid.slopes))
    times, joins = np.append(0, grid.durations(rates).cumsum()), np.append(0, grid.spans.cumsum())
    at = np.linspace(0, times[-1], _EASING * len(path) + 1)[1:-1]
    step = times.searchsorted(at) - 1
    places = np.append(0, grid.steps.cumsum())[step]
    places += (at - times[step]) * (rates[step] + np.interp(at, times, rates)) / 2
    points = np.concatenate([np.zeros(3), places, np.full(3, joins[-1])])
    cubics = np.lib.stride_tricks.sliding_window_view(points, 4) @ _B_SPLINE.T
    # A stroke ends where a cubic does, and where the path goes on to its next curve.
    ends = np.union1d(np.arange(len(cubics) + 1), _times_at(cubics, joins[1:-1]))
    durations, laws = np.diff(ends), np.zeros((len(ends) - 1, len(strokes.EVEN)))
    terms, since = cubics[ends[:-1].astype(int)].T, ends[:-1] % 1
    for k in range(4):  # Taylor's series about the stroke's beginning
        laws[:, k] = polyval(since, polyder(terms, k), False) * durations**k / math.factorial(k)
    curves = joins[1:-1].searchsorted(polyval(0.5, laws.T))
    laws[:, 0] -= joins[curves]
    laws /= grid.spans[curves, np.newaxis]
    shares = np.linspace(0, 1, 17)
    each = np.repeat(np.arange(len(laws)), len(shares))
    elapsed, lasting = np.outer(durations, shares).reshape(-1, 1), durations[each, np.newaxis]
    motion = strokes.along(path[curves[each]], elapsed, laws[each], lasting)
    return Schedule(curves, durations * _slowing(linkage, pace, *motion), laws)


def _times_at(cubics: Array, places: Array) -> Array:
    """When a rising spline, whose cubics last 1 each, gets to these places: by bisection."""
    which = cubics[:, 0].searchsorted(places, side="right") - 1
    since = np.zeros(len(places))
    for step in 0.5 ** np.arange(1, 41):
        since += step * (polyval(since + step, cubics[which].T, False) <= places)
    return which + np.round(since, 9)
