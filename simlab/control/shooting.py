"""Shooting on Pontryagin's adjoint: find p such that u = sign(Gᵀp) lands on the target.

The support function h(p) = ∫|Gᵀp| dt is convex, and its gradient is the effect of that very u. So
to shoot is to minimise h on the plane p·gap = 1, which needs no guess; the minimum is the reach.

With several inputs, one may have time to spare. Its switching function is then zero throughout,
and the sign says nothing. Rounding each input's share hᵢ to √(hᵢ² + ε²) settles it: that input
switches like the others, at just the fraction of its bound that it needs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simlab.control.horizon import Horizon, Kernel
from simlab.control.search import Schedule, Trial
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array

Indices = NDArray[np.intp]

_ROUNDINGS = 10.0 ** -np.arange(1, 8)
_MOST_STEPS = 80


@dataclass(frozen=True, eq=False)
class Shot:
    """What u = sign(Gᵀp) does for one adjoint p."""

    adjoint: Array
    support: float
    effect: Array  # the gradient of the support
    curvature: Array  # its Hessian
    schedule: Schedule


class Shooter:
    """Finds the reach in one horizon after another, and counts its Newton steps."""

    tolerance = 5e-14  # of the reach

    def __init__(self) -> None:
        self.iterations = 0
        self._last: Trial | None = None

    def __call__(self, horizon: Horizon, gap: Array) -> Trial:
        on_grid = horizon.kernel(horizon.grid)
        roundings = _ROUNDINGS if horizon.inputs > 1 else np.zeros(1)
        adjoint = gap / (gap @ gap)  # that of least energy
        if self._last and abs(self._last.horizon.T / horizon.T - 1) < 1e-4:
            adjoint = self._last.adjoint / (self._last.adjoint @ gap)
            roundings = roundings[-4:]
        for rounding in roundings:
            shot = self._minimise(horizon, on_grid, gap, adjoint, rounding)
            adjoint = shot.adjoint
            reach = float(shot.effect @ adjoint)
            if abs(np.log(reach)) > 10 * rounding:
                break  # this T is plainly too short or too long
        self._last = Trial(horizon, reach, adjoint, shot.schedule)
        return self._last

    def _minimise(
        self, horizon: Horizon, on_grid: Kernel, gap: Array, adjoint: Array, rounding: float
    ) -> Shot:
        """Damped Newton steps in the plane p·gap = 1."""
        plane = np.linalg.svd(gap[None])[2][1:]
        floor = max(1e-14, horizon.noise, 1e-16 / (rounding or 1.0))
        shot = _shoot(horizon, on_grid, adjoint, rounding)
        for _ in range(_MOST_STEPS):
            checkpoint()
            self.iterations += 1
            sideways = plane @ shot.effect
            miss = float(np.linalg.norm(sideways))
            excess = float(abs(np.log(shot.effect @ shot.adjoint)))
            # Far from the least time, a rough reach will do.
            if miss <= max(floor, 1e-4 * min(1.0, excess)):
                break
            # With too few switches h is flat in some direction; the damping bounds the step.
            damping = miss / np.linalg.norm(shot.adjoint) * np.eye(len(plane))
            curvature = plane @ shot.curvature @ plane.T + damping
            step = -np.linalg.lstsq(curvature, sideways, rcond=1e-16)[0] @ plane
            for _ in range(40):
                tried = _shoot(horizon, on_grid, shot.adjoint + step, rounding)
                fall, blur = shot.support - tried.support, 10 * floor * shot.support
                # Near the minimum a fall is lost in rounding, but the slope still tells.
                slope, slope_before = tried.effect @ step, shot.effect @ step
                if fall > blur - 0.1 * slope_before or (
                    fall > -blur and slope <= -0.5 * slope_before
                ):
                    break
                step /= 3
            else:
                break
            stalled = miss < 1e3 * floor and np.linalg.norm(plane @ tried.effect) > miss / 2
            shot = tried
            if stalled:
                break
        return shot


def _shoot(horizon: Horizon, on_grid: Kernel, adjoint: Array, rounding: float) -> Shot:
    times, inputs, first_signs = _switches(horizon, on_grid, adjoint)
    edges = np.concatenate([[0], times, [horizon.T]])
    kernel = horizon.kernel(edges)
    flips = np.ones((len(times) + 1, horizon.inputs))
    flips[np.arange(len(times)) + 1, inputs] = -1
    signs = first_signs * flips.cumprod(axis=0)

    effects = np.einsum("kim,km->im", np.diff(kernel.integral, axis=0), signs)
    shares = adjoint @ effects
    rounded = np.hypot(shares, rounding)
    sizes = np.abs(shares) / rounded

    # A change of p moves each switch, by more where the switching function crosses slowly.
    at_switches = np.arange(len(times)) + 1, slice(None), inputs
    columns, speeds = kernel.value[at_switches], np.abs(kernel.slope[at_switches] @ adjoint)
    curvature = columns.T * (2 * sizes[inputs] / (speeds + 1e-300)) @ columns
    curvature += effects * (rounding**2 / rounded**3) @ effects.T
    levels = signs * np.where(sizes > 1 - 1e-9, 1.0, np.where(sizes < 1e-8, 0.0, sizes))
    return Shot(adjoint, rounded.sum(), effects @ sizes, curvature, Schedule(edges, levels))


def _switches(horizon: Horizon, on_grid: Kernel, adjoint: Array) -> tuple[Array, Indices, Array]:
    """The zeros of Gᵀp in order, the input that each belongs to, and the signs at t = 0."""
    times, values, slopes = horizon.grid, adjoint @ on_grid.value, adjoint @ on_grid.slope

    # Two zeros can hide in one cell, either side of a turning point: add those to the grid.
    toward_zero = values[:-1] * slopes[:-1] < 0
    near_zero = np.abs(values[:-1]) < 2 * np.abs(slopes[:-1]) * np.diff(times)[:, None]
    cells, inputs = np.nonzero((slopes[:-1] * slopes[1:] < 0) & toward_zero & near_zero)
    if len(cells):
        turns = _turning_points(times, values, slopes, cells, inputs)
        order = np.argsort(np.r_[times, turns])
        times = np.r_[times, turns][order]
        values = np.concatenate([values, adjoint @ horizon.kernel(turns).value])[order]

    positive = values > 0
    cells, inputs = np.nonzero(positive[:-1] != positive[1:])
    low, high, falling = times[cells], times[cells + 1], positive[cells, inputs]
    before, after = values[cells, inputs], values[cells + 1, inputs]
    zeros = (low + (high - low) * before / (before - after)).clip(low, high)
    close_enough, each = 1e-7 * (high - low), (np.arange(len(cells)), inputs)
    for _ in range(30 if len(cells) else 0):  # Newton's method, kept inside each cell
        kernel = horizon.kernel(zeros)
        value, slope = (adjoint @ kernel.value)[each], (adjoint @ kernel.slope)[each]
        is_early = (value > 0) == falling
        low, high = np.where(is_early, zeros, low), np.where(is_early, high, zeros)
        newton = zeros - value / np.where(slope == 0, 1e-200, slope)
        last, zeros = zeros, np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        if (np.abs(zeros - last) <= close_enough).all():
            break
    order = np.argsort(zeros)
    return zeros[order], inputs[order], np.where(positive[0], 1.0, -1.0)


def _turning_points(
    times: Array, values: Array, slopes: Array, cells: Indices, inputs: Indices
) -> Array:
    """Where the cubic through the values and slopes at the ends of each cell turns."""
    start, end = (cells, inputs), (cells + 1, inputs)
    width = times[cells + 1] - times[cells]
    first, last = slopes[start], slopes[end]
    bend = 3 * (first + last) - 6 * (values[end] - values[start]) / width
    tilt = last - first - bend
    root = np.sqrt((tilt**2 - 4 * bend * first).clip(0))
    part = 2 * first / (np.sign(first) * root - tilt + 1e-300)
    return times[cells] + width * part.clip(0, 1 - 1e-12)
